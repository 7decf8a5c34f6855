mod input;
mod store;
mod take;

pub use input::InputError;
pub use store::{StoreError, StoreErrorKind};
pub use take::{FillError, IdError, IdErrorKind};

use crate::id::Layout;

/// Why a source or a pipeline could not be built, kept running or shut down.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting was refused.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The source could not make IDs, or a wait ran out.
    #[error(transparent)]
    Id(#[from] IdError),
    /// A store failed, or refused.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Another source in this process would make the same IDs.
    #[error(
        "node {node} of namespace {namespace:?} already has a live source in this process \
         (layout {layout}); share that source, or use another node or namespace"
    )]
    #[non_exhaustive]
    NodeInUse {
        /// The layout of both sources.
        layout: Box<Layout>,
        /// Their node.
        node: u64,
        /// Their namespace.
        namespace: String,
    },
    /// The operating system refused a thread or random bytes.
    #[error("{0}")]
    System(String),
    /// A background thread panicked, with this message.
    #[error("a background thread panicked: {0}")]
    Panicked(String),
}

impl Error {
    #[cold]
    pub(crate) fn system(action: &str, cause: impl std::fmt::Display) -> Self {
        Self::System(format!("could not {action}: {cause}"))
    }

    #[cold]
    pub(crate) fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Self::Panicked(text.unwrap_or("no message").to_owned())
    }
}
