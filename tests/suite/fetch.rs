//! Downloads, from a server of the test's own on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use wardrop::formats::catalogue::{Entry, File, checksum};
use wardrop::progress::Silent;

use crate::common::{Desk, public};

/// Answers each path with a body, and the length that it claims to have. Returns its address.
fn serve(answer: impl Fn(&str) -> (Vec<u8>, usize) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let (body, length) = answer(request[0].split(' ').nth(1).unwrap());
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    address
}

#[test]
fn only_whole_files_with_the_right_checksum_are_kept() {
    assert_eq!(checksum(b"hello\n"), "ce013625030ba8dba906f756967f9e9ca394464a");
    let file = |name: &str| File {
        name: name.into(),
        checksum: checksum(format!("/town/{name}").as_bytes()),
    };
    let entry = Entry {
        folder: "town".into(),
        links: file("net"),
        trips: file("trips"),
        ..Entry::default()
    };
    let desk = Desk::new();
    let fetch = |address: String| {
        entry
            .fetch(&address, desk.path("cache").as_ref(), &Silent)
            .map_err(|error| error.to_string())
    };

    assert!(
        fetch(serve(|path| (path[..5].into(), path.len())))
            .unwrap_err()
            .contains("cannot download")
    );
    assert!(fetch(serve(|_| (b"other".into(), 5))).unwrap_err().contains("wrong checksum"));
    assert!(std::fs::read_dir(desk.path("cache")).is_err());
    fetch(serve(|path| (path.into(), path.len()))).unwrap();
    assert_eq!(std::fs::read_to_string(desk.path("cache/net")).unwrap(), "/town/net");

    let permissions = |path: String| std::fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(desk.path("cache/net")), permissions(desk.write("usual", "")));

    // What is there is not fetched again, and what was changed is not replaced.
    fetch(serve(|_| (Vec::new(), 0))).unwrap();
    desk.write("cache/net", "mine");
    assert!(
        fetch(serve(|path| (path.into(), path.len())))
            .unwrap_err()
            .contains("not the catalogued file")
    );
}

#[test]
fn an_unknown_name_gets_a_suggestion() {
    let mirror = serve(|_| (Vec::new(), 0));
    Desk::new()
        .refuse(&["fetch", "siouxfalls", "--mirror", &mirror], &["did you mean `sioux-falls`"]);
    Desk::new().refuse(&["equilibrium", "chicago-skech"], &["did you mean `chicago-sketch`"]);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn a_fetched_network_works_by_name_with_its_factors() {
    let mirror = serve(|path| {
        let bytes = std::fs::read(public(&path.replace("/Chicago-Sketch", "tntp"))).unwrap();
        (bytes.clone(), bytes.len())
    });
    let desk = Desk::new();
    let without_data =
        |arguments: &[&str]| desk.command(arguments).env_remove("WARDROP_DATA").output().unwrap();
    assert!(!without_data(&["inspect", "chicago-sketch"]).status.success());
    assert!(without_data(&["fetch", "chicago-sketch", "--mirror", &mirror]).status.success());
    let output = without_data(&["inspect", "chicago-sketch", "--json"]);
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["distance_factor"],
        0.04
    );
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("published distance factor of 0.04 applies")
    );
    assert_eq!(
        desk.inspect(&[&desk.path("cache/ChicagoSketch_net.tntp"), "--distance-factor=0"])["distance_factor"],
        0.0
    );
}
