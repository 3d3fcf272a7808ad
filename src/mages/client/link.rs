//! The client's socket.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Error, unanswered};
use crate::mages::protocol::{MAX_DATAGRAM, Name, Request};

/// Several ticks.
const SILENCE: Duration = Duration::from_secs(5);

/// A connected socket: it hears only the server, and learns when nothing listens there.
pub struct Link {
    socket: UdpSocket,
    server: SocketAddr,
    pub name: Name,
    /// When the last datagram was sent or received.
    last_traffic: Cell<Instant>,
    /// When to say that the login has had no effect. `None` once that is said or a datagram has come.
    login_overdue: Cell<Option<Instant>>,
    is_refused: Cell<bool>,
}

/// Prefers IPv4, since the lab's servers listen on nothing else.
pub fn resolve(host_and_port: &str) -> Result<SocketAddr, Error> {
    let unknown = |error| Error::Resolve(host_and_port.into(), error);
    let addresses = host_and_port.to_socket_addrs().map_err(unknown)?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| unknown(ErrorKind::NotFound.into()))
}

impl Link {
    pub fn log_in(server: SocketAddr, name: Name) -> Result<Self, Error> {
        let any: IpAddr = if server.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let socket = UdpSocket::bind((any, 0))
            .and_then(|socket| socket.connect(server).map(|()| socket))
            .map_err(|error| Error::Network(server, error))?;
        let link = Self {
            socket,
            server,
            name,
            last_traffic: Cell::new(Instant::now()),
            login_overdue: Cell::new(Some(Instant::now() + SILENCE)),
            is_refused: Cell::new(false),
        };
        link.send(&Request::Login(name).encode())?;
        Ok(link)
    }

    pub fn send(&self, datagram: &[u8]) -> Result<(), Error> {
        self.last_traffic.set(Instant::now());
        self.socket.send(datagram).map(drop).or_else(|error| self.defer_refusal(error))
    }

    /// The next datagram, if one comes within `patience`.
    pub fn receive(&self, patience: Duration) -> Result<Option<Vec<u8>>, Error> {
        let patience = if self.is_refused.get() { Duration::ZERO } else { patience };
        let timeout = Timespec::try_from(patience).ok();
        if poll(&mut [self.readable()], timeout.as_ref()).unwrap_or(0) == 0 {
            return if self.is_refused.get() {
                Err(Error::NoServer(self.server))
            } else {
                Ok(None)
            };
        }
        let mut datagram = vec![0; MAX_DATAGRAM];
        match self.socket.recv(&mut datagram) {
            Ok(length) => datagram.truncate(length),
            Err(error) => return self.defer_refusal(error).and_then(|()| self.receive(patience)),
        }
        self.last_traffic.set(Instant::now());
        self.login_overdue.set(None);
        Ok(Some(datagram))
    }

    /// A cast that crosses the server's `w` or `l` is refused, and the socket reports that first.
    /// So a refusal counts only once everything that had arrived has been received.
    fn defer_refusal(&self, error: io::Error) -> Result<(), Error> {
        self.is_refused.set(error.kind() == ErrorKind::ConnectionRefused);
        if self.is_refused.get() { Ok(()) } else { Err(Error::Network(self.server, error)) }
    }

    /// When `check_silence` next has something to do.
    pub fn deadline(&self) -> Instant {
        let probe = self.last_traffic.get() + SILENCE;
        self.login_overdue.get().map_or(probe, |overdue| overdue.min(probe))
    }

    /// Call this when no datagram is waiting. After a silence it sends an empty one: a server refuses
    /// that, and a closed port makes the next receive fail. It returns advice, once, if nothing has
    /// come since the login.
    pub fn check_silence(&self, now: Instant) -> Result<Option<&'static str>, Error> {
        if now >= self.last_traffic.get() + SILENCE {
            self.send(&[])?;
        }
        let is_overdue = self.login_overdue.get().is_some_and(|overdue| now >= overdue);
        Ok(is_overdue.then(|| {
            self.login_overdue.set(None);
            unanswered::SILENT_LOGIN
        }))
    }

    pub fn readable(&self) -> PollFd<'_> {
        PollFd::new(&self.socket, PollFlags::IN)
    }
}
