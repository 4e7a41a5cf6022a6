//! Each string format takes and refuses the same texts as on the server: samples, and seeded near misses.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{check, crd, items, text, try_write};
use crate::support::Cluster;

const UUIDS: &[&str] = &[
    "123e4567-e89b-32d3-a456-426614174000",
    "123E4567E89B42D38456426614174000",
    "123e4567-e89b-52d3-b456-426614174000",
];
const ISBNS: &[&str] = &["0-8044-2957-X", "978 0321751041", "0321751043"];
const ADDRESSES: &[&str] = &[
    "192.0.2.1",
    "010.0.0.255",
    "2001:db8::1",
    "::ffff:1.2.3.4",
    "0:0:0:0:0:0:0:0001",
];

const SAMPLES: &[(&str, &[&str])] = &[
    ("bsonobjectid", &["507f1f77bcf86cd799439011"]),
    ("byte", &["aGk=", "YQ==", "a+/b", ""]),
    (
        "cidr",
        &[
            "10.0.0.0/8",
            "010.0.0.1/32",
            "2001:db8::/128",
            "::ffff:1.2.3.4/96",
        ],
    ),
    (
        "creditcard",
        &[
            "4111 1111 1111 1111",
            "378282246310005",
            "5500-0000-0000-0004",
        ],
    ),
    ("date", &["2024-02-29", "0000-12-31"]),
    (
        "date-time",
        &["2024-02-29T23:59:59Z", "2024-02-29t10:00:00.5+02:00"],
    ),
    ("duration", &["1h30m", "-1.5s", "3 days", "0", "1wk"]),
    (
        "email",
        &[
            "a.b@example.com",
            "Ada L <a@b>",
            "\"a b\"@c",
            "a@b (c)",
            "a@[1.2.3.4]",
        ],
    ),
    ("hexcolor", &["#fff", "A0B1C2"]),
    (
        "hostname",
        &["a-b.example.com", "localhost", "a-b", "é.example"],
    ),
    ("ipv4", ADDRESSES),
    ("ipv6", ADDRESSES),
    ("isbn", ISBNS),
    ("isbn10", ISBNS),
    ("isbn13", ISBNS),
    ("k8s-long-name", &["a.b-c"]),
    ("k8s-short-name", &["a-b"]),
    (
        "mac",
        &[
            "00:00:5e:00:53:01",
            "00-00-5e-00-53-01-02-03",
            "0000.5e00.5301",
        ],
    ),
    ("password", &["a"]),
    ("rgbcolor", &["rgb(0, 10,255)"]),
    ("ssn", &["123-45-6789", "123 45 6789"]),
    ("unheard-of", &["a"]),
    (
        "uri",
        &[
            "https://u:p@example.com:80/a%20b?c#d",
            "/a",
            "mailto:a",
            "http://[::1]/",
        ],
    ),
    ("uuid", UUIDS),
    ("uuid3", UUIDS),
    ("uuid4", UUIDS),
    ("uuid5", UUIDS),
];

fn near_miss(random: &mut fastrand::Rng, sample: &str) -> String {
    let mut letters: Vec<char> = sample.chars().collect();
    let place = random.usize(..=letters.len());
    let letter = random.choice("0019afgTXZé -.:/@%+=_,()<>[]\"".chars().collect::<Vec<_>>());
    let end = (place + random.usize(..2)).min(letters.len());
    letters.splice(place..end, letter.filter(|_| random.u8(..4) > 0));
    letters.into_iter().collect()
}

#[test]
fn formats_agree_with_the_server() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut schema = json!({"type": "object"});
    let mut object =
        json!({"apiVersion": "example.com/v1", "kind": "Format", "metadata": {"name": "a"}});
    for (format, samples) in SAMPLES {
        schema["properties"][format] =
            json!({"type": "array", "items": {"type": "string", "format": format}});
        let misses = samples
            .iter()
            .cycle()
            .take(150)
            .map(|sample| near_miss(&mut random, sample));
        object[format] = samples
            .iter()
            .map(|sample| sample.to_string())
            .chain(misses)
            .collect();
    }
    let (cluster, crd) = (Cluster::start(), crd("Format", &schema, false));
    cluster.establish(&crd);
    let reply = try_write(&cluster, "POST", "/apis/example.com/v1/formats", &object);
    let results = check(&cluster, &[crd], &[], &[object], &[]);

    let messages = |faults: &Value| -> BTreeSet<String> {
        items(faults)
            .iter()
            .map(|fault| text(&fault["message"]).into())
            .collect()
    };
    let (theirs, ours) = (
        messages(&reply.body["details"]["causes"]),
        messages(&results[0]["violations"]),
    );
    println!(
        "{} formats, {} texts refused by the server",
        SAMPLES.len(),
        theirs.len()
    );
    assert!(theirs.len() > 1000, "{}", reply.message());
    let differences = [theirs.difference(&ours), ours.difference(&theirs)].map(Vec::from_iter);
    assert!(
        theirs == ours,
        "refused by the server alone, then by holdfast alone: {differences:#?}"
    );
}
