//! Options that several commands share.

mod format;
mod layout;
mod store;
mod time;

pub use format::Format;
pub use layout::LayoutOptions;
pub use store::StoreOption;
pub use time::parse_time;
