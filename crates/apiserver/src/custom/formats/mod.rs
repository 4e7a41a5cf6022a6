//! OpenAPI's string formats, as strict or as lax as the API server has them.

mod network;

use holdfast_cel::go::{names, strfmt};
use holdfast_core::KubeVersion;

/// Whether the text matches a constant pattern, which is compiled on first use.
macro_rules! fits {
    ($text:expr, $pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a constant pattern"));
        PATTERN.is_match($text)
    }};
}
use fits;

/// The check for a format. `None` for a format that the server ignores.
pub fn named(format: &str) -> Option<fn(&str) -> bool> {
    Some(match format.replace('-', "").as_str() {
        "bsonobjectid" => |text| is_hex(text, &[24]),
        "byte" => strfmt::is_base64,
        "cidr" => network::is_cidr,
        "creditcard" => is_credit_card,
        "date" => strfmt::is_date,
        "datetime" => strfmt::is_date_time,
        "duration" => strfmt::is_duration,
        "email" => network::is_email,
        "hexcolor" => |text| is_hex(text.strip_prefix('#').unwrap_or(text), &[3, 6]),
        "hostname" => network::is_hostname,
        "ipv4" => network::is_ipv4,
        "ipv6" => network::is_ipv6,
        "isbn" => |text| is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10,
        "isbn13" => is_isbn13,
        "k8slongname" => |text| names::dns1123_subdomain(text).is_empty(),
        "k8sshortname" => |text| names::dns1123_label(text).is_empty(),
        "mac" => network::is_mac,
        "password" => |_| true,
        "rgbcolor" => is_rgb_color,
        "ssn" => |text| fits!(text, "^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$"),
        "uri" => strfmt::is_uri,
        "uuid" => strfmt::is_uuid,
        "uuid3" => |text| matches!(uuid_marks(text), Some((3, _))),
        "uuid4" => |text| matches!(uuid_marks(text), Some((4, 8..=11))),
        "uuid5" => |text| matches!(uuid_marks(text), Some((5, 8..=11))),
        _ => return None,
    })
}

pub fn since(format: &str) -> KubeVersion {
    match format.starts_with("k8s") {
        true => KubeVersion::V1_35,
        false => KubeVersion::OLDEST,
    }
}

fn is_hex(text: &str, lengths: &[usize]) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The version and variant digits of a UUID.
fn uuid_marks(text: &str) -> Option<(u32, u32)> {
    let mut digits = text.chars().filter_map(|c| c.to_digit(16));
    strfmt::is_uuid(text).then_some((digits.nth(12)?, digits.nth(3)?))
}

fn is_rgb_color(text: &str) -> bool {
    let is_channel = |part: &str| {
        let part = part.trim_ascii();
        part.parse::<u8>()
            .is_ok_and(|value| value.to_string() == part)
    };
    text.strip_prefix("rgb(")
        .and_then(|rest| rest.strip_suffix(')'))
        .is_some_and(|parts| parts.split(',').count() == 3 && parts.split(',').all(is_channel))
}

fn is_credit_card(text: &str) -> bool {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let issued = fits!(
        &digits,
        r"(?-u)^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$"
    );
    let luhn = |(place, digit): (usize, u32)| match place % 2 {
        0 => digit,
        _ => digit * 2 % 10 + digit / 5,
    };
    let from_right = digits.chars().rev().filter_map(|c| c.to_digit(10));
    issued && from_right.enumerate().map(luhn).sum::<u32>() % 10 == 0
}

/// The weighted sum of an ISBN's digits, if it has the right number of them.
fn isbn_sum(text: &str, length: usize, weight: fn(u32) -> u32) -> Option<u32> {
    let marks: Vec<char> = text
        .chars()
        .filter(|c| *c != '-' && !c.is_ascii_whitespace())
        .collect();
    if marks.len() != length {
        return None;
    }
    let weighted = |(place, mark): (u32, char)| match (length, place, mark) {
        (10, 9, 'X') => Some(10 * weight(place)),
        _ => Some(mark.to_digit(10)? * weight(place)),
    };
    (0..).zip(marks).map(weighted).sum()
}

fn is_isbn10(text: &str) -> bool {
    isbn_sum(text, 10, |place| place + 1).is_some_and(|sum| sum % 11 == 0)
}

fn is_isbn13(text: &str) -> bool {
    isbn_sum(text, 13, |place| 1 + place % 2 * 2).is_some_and(|sum| sum % 10 == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_takes_its_own_and_refuses_a_near_miss() {
        let uuid = "123e4567-e89b-42d3-a456-426614174000";
        for (format, valid, invalid) in [
            ("bsonobjectid", "507f1f77bcf86cd799439011", "507f"),
            ("byte", "aGk=", "aGk"),
            ("cidr", "010.0.0.0/8", "10.0.0.0/33"),
            ("creditcard", "4111 1111 1111 1111", "4111111111111112"),
            ("date", "2024-02-29", "2023-02-29"),
            ("date-time", "2024-02-29t10:00:00z", "2024-02-29T10:00:00"),
            ("duration", "3 weeks", "3 years"),
            ("email", "Ada <ada@example.com>", "ada@"),
            ("hexcolor", "#fff", "#ffff"),
            ("hostname", "a-b.example.com", "ab-c"),
            ("ipv4", "::ffff:1.2.3.4", "1.2.3"),
            ("ipv6", "2001:db8::1", "1.2.3.4"),
            ("isbn10", "0-8044-2957-X", "0-8044-2957-1"),
            ("isbn", "978-0321751041", "978-0321751042"),
            ("mac", "0000.5e00.5301", "00:00:5e:00:53"),
            ("rgbcolor", "rgb(0, 10,255)", "rgb(0,010,255)"),
            ("ssn", "123-45-6789", "123456789"),
            ("uri", "mailto:a", "example.com/a"),
            ("uuid", &uuid.replace('-', ""), &uuid[1..]),
            ("uuid4", uuid, &uuid.replace("-a", "-c")),
        ] {
            let check = named(format).unwrap();
            assert!(check(valid), "{format} takes {valid}");
            assert!(!check(invalid), "{format} refuses {invalid}");
        }
        assert!(named("int32").is_none());
    }
}
