//! An HTTP/1.1 client small enough that a test controls every byte, and that never retries.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

#[derive(Debug)]
pub struct Answer {
    pub code: u16,
    pub closes: bool,
    pub text: String,
}

impl Answer {
    pub fn response(&self) -> Value {
        assert_eq!(self.code, 200, "{}", self.text);
        serde_json::from_str::<Value>(&self.text).unwrap()["response"].take()
    }
}

pub fn trusting(ca_pem: &str) -> ClientConfig {
    let mut roots = RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(ca_pem.as_bytes()).unwrap())
        .unwrap();
    #[expect(deprecated, reason = "holdfast itself runs on ring")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth()
}

impl Connection {
    pub fn open(port: u16, config: ClientConfig) -> io::Result<Self> {
        let mut socket = TcpStream::connect(("127.0.0.1", port))?;
        socket.set_read_timeout(Some(Duration::from_secs(60)))?;
        socket.set_nodelay(true)?;
        let mut tls =
            ClientConnection::new(Arc::new(config), "127.0.0.1".try_into().unwrap()).unwrap();
        tls.complete_io(&mut socket)?;
        Ok(Self(BufReader::new(StreamOwned::new(tls, socket))))
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)?;
        self.0.get_mut().flush()
    }

    pub fn send_head(&mut self, path: &str, length: usize) -> io::Result<()> {
        self.send(
            format!("POST {path} HTTP/1.1\r\nhost: holdfast\r\ncontent-length: {length}\r\n\r\n")
                .as_bytes(),
        )
    }

    pub fn post(&mut self, path: &str, body: &str) -> io::Result<Answer> {
        self.send_head(path, body.len())?;
        self.send(body.as_bytes())?;
        self.receive()
    }

    pub fn receive(&mut self) -> io::Result<Answer> {
        read_answer(&mut self.0)
    }
}

/// A GET over plain HTTP.
pub fn get(port: u16, path: &str) -> io::Result<Answer> {
    let mut socket = TcpStream::connect(("127.0.0.1", port))?;
    socket.write_all(format!("GET {path} HTTP/1.1\r\nhost: holdfast\r\n\r\n").as_bytes())?;
    read_answer(&mut BufReader::new(socket))
}

fn read_answer(stream: &mut impl BufRead) -> io::Result<Answer> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .unwrap();
    let mut text = String::new();
    stream
        .take(length.parse().unwrap())
        .read_to_string(&mut text)?;
    Ok(Answer {
        code: head[9..12].parse().unwrap(),
        closes: head.contains("connection: close"),
        text,
    })
}
