//! An HTTP client that keeps to a steady rate, so that it measures the server and leaves the machine to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::process::RUN_LIMIT;

const ROUTES: [&str; 7] = ["echo", "session", "gzip", "file", "direct", "thread", "exception"];
const CONNECTIONS: usize = 8;
const INTERVAL: Duration = Duration::from_millis(20);
const REQUESTS_PER_CONNECTION: usize = 50;

/// Keeps all the connections busy for a time, and gives each request's latency. A wrong answer fails the test.
pub fn send_traffic(port: u16, time: Duration) -> Vec<Duration> {
    let end = Instant::now() + time;
    thread::scope(|scope| {
        let clients = [(); CONNECTIONS].map(|()| scope.spawn(|| visit_until(port, end).expect("a request failed")));
        clients.into_iter().flat_map(|client| client.join().expect("a request failed")).collect()
    })
}

pub fn get(port: u16, path: &str) -> io::Result<String> {
    let mut connection = connect(port)?;
    connection.get_mut().write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())?;
    read_response(&mut connection).map(|body| String::from_utf8_lossy(&body).into_owned())
}

fn connect(port: u16) -> io::Result<BufReader<TcpStream>> {
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_read_timeout(Some(RUN_LIMIT)).map(|()| BufReader::new(socket))
}

fn visit_until(port: u16, end: Instant) -> io::Result<Vec<Duration>> {
    let (mut latencies, mut due) = (Vec::new(), Instant::now());
    while Instant::now() < end {
        let mut connection = connect(port)?;
        for _ in 0..REQUESTS_PER_CONNECTION {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let (number, start) = (latencies.len(), Instant::now());
            let (route, body) = (ROUTES[number % ROUTES.len()], body(number));
            connection.get_mut().write_all(&request(route, &body))?;
            assert!(read_response(&mut connection)? == body, "/{route} gave another body");
            latencies.push(start.elapsed());
            due = start + INTERVAL;
        }
        // Real clients do not always say goodbye: this one leaves in the middle of a request.
        connection.get_mut().write_all(&request("echo", &[0; 1000])[..500])?;
    }
    Ok(latencies)
}

/// Up to 4 KiB, and now and then 256 KiB.
fn body(number: usize) -> Vec<u8> {
    let length = if number % 1000 == 999 { 256 << 10 } else { 1 + number * 7919 % 4096 };
    (number..number + length).map(|it| (it * it / 7) as u8).collect()
}

fn request(route: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("POST /{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

fn read_response(connection: &mut BufReader<TcpStream>) -> io::Result<Vec<u8>> {
    let lines = connection.lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = lines.collect::<io::Result<Vec<_>>>()?;
    assert!(head.first().is_some_and(|status| status.starts_with("HTTP/1.1 200 ")), "{head:?}");
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.expect("the server tells the length")];
    connection.read_exact(&mut body).map(|()| body)
}
