//! A faulty network between a store and its server.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

/// What happens to the server's replies. Requests always arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// They arrive.
    None,
    /// Each is this late.
    Delay(Duration),
    /// They vanish, and the connection stays open.
    Silence,
    /// This many more arrive, and the connection is cut in place of the next.
    CutAfter(u32),
}

/// Relays loopback connections to one server, until the process ends.
#[derive(Debug)]
pub struct Proxy {
    url: String,
    fault: Arc<Mutex<Fault>>,
}

impl Proxy {
    /// Stands in for the server of `url`.
    pub fn before(url: &str) -> Self {
        let (credentials, rest) = url.split_once('@').expect("a server's URL");
        let (server, database) = rest.split_once('/').expect("a server's URL");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            url: format!(
                "{credentials}@{}/{database}",
                listener.local_addr().unwrap()
            ),
            fault: Arc::new(Mutex::new(Fault::None)),
        };
        let (server, fault) = (server.to_owned(), Arc::clone(&proxy.fault));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&server) else {
                    continue;
                };
                relay(&client, &server, Arc::new(Mutex::new(Fault::None)));
                relay(&server, &client, Arc::clone(&fault));
            }
        });
        proxy
    }

    /// The URL that goes through the proxy.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Applies to present and future connections.
    pub fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }
}

fn relay(from: &TcpStream, to: &TcpStream, fault: Arc<Mutex<Fault>>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    _ = to.set_nodelay(true);
    thread::spawn(move || {
        let mut buffer = [0; 16_384];
        while let Ok(len @ 1..) = from.read(&mut buffer) {
            match advance(&fault) {
                Fault::Silence => continue,
                Fault::CutAfter(0) => break,
                Fault::Delay(delay) => thread::sleep(delay),
                Fault::None | Fault::CutAfter(_) => {}
            }
            if to.write_all(&buffer[..len]).is_err() {
                break;
            }
        }
        _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    });
}

/// Returns the fault for this reply, and counts down for the next.
fn advance(fault: &Mutex<Fault>) -> Fault {
    let mut fault = fault.lock().unwrap();
    let present = *fault;
    if let Fault::CutAfter(replies) = present {
        *fault = replies.checked_sub(1).map_or(Fault::None, Fault::CutAfter);
    }
    present
}
