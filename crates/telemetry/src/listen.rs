//! Opening a port.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use anyhow::Context;
use socket2::{Domain, Socket, Type};

const BACKLOG: i32 = 1024;

/// `[::]` is every address that the host has: of both families, or of IPv4 where it has no IPv6.
pub fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listener = match Socket::new(Domain::for_address(address), Type::STREAM, None) {
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
            return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
        }
        socket => socket.and_then(|socket| bind(socket, address)),
    };
    listener.with_context(|| format!("cannot listen on {address}"))
}

fn bind(socket: Socket, address: SocketAddr) -> io::Result<TcpListener> {
    if address.is_ipv6() {
        // Hosts differ in their default.
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

#[cfg(test)]
mod tests {
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn every_address_includes_those_of_ipv4() {
        let listener = listen("[::]:0".parse().unwrap()).unwrap();
        let port = listener.local_addr().unwrap().port();
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        let taken = listen((Ipv4Addr::LOCALHOST, port).into()).unwrap_err();
        assert!(format!("{taken:#}").contains("in use"), "{taken:#}");
    }
}
