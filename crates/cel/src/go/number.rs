//! Doubles as text.

/// The leading ASCII digits, and the rest.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// As `strconv.ParseFloat`, for which overflow is an error.
pub fn parse(text: &str) -> Option<f64> {
    let unsigned = text
        .strip_prefix(['+', '-'])
        .unwrap_or(text)
        .to_ascii_lowercase();
    let is_digit = |c: char| c.is_ascii_digit();
    let mut around_underscores = unsigned.split('_').zip(unsigned.split('_').skip(1));
    if !around_underscores
        .all(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit))
    {
        return None;
    }
    let magnitude = match unsigned.replace('_', "").as_str() {
        "nan" => return (unsigned.len() == text.len()).then_some(f64::NAN),
        "inf" | "infinity" => f64::INFINITY,
        signed if signed.starts_with(['+', '-']) => return None,
        digits => match digits.strip_prefix("0x") {
            Some(hex) => parse_hex(hex),
            None => digits.parse().ok(),
        }
        .filter(|it: &f64| it.is_finite())?,
    };
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// `1.8p3`
fn parse_hex(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let value = u128::from_str_radix(&digits, 16)
        .ok()
        .filter(|_| !digits.starts_with('+'))?;
    let exponent = exponent
        .parse::<i32>()
        .ok()?
        .checked_sub(i32::try_from(4 * fraction.len()).ok()?)?;
    Some(value as f64 * 2f64.powi(exponent))
}

/// As `%g`: the fewest digits that read back the same.
pub fn shortest(value: f64) -> String {
    if value.is_infinite() {
        return if value > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    match split_exponent(&format!("{value:e}")) {
        (_, -4..6) => value.to_string(),
        (mantissa, exponent) => format!("{mantissa}e{exponent:+03}"),
    }
}

/// `1,234.50`
pub fn grouped(value: f64, precision: usize) -> String {
    localized(value, |magnitude| {
        let plain = format!("{magnitude:.precision$}");
        let (whole, fraction) = split_digits(&plain);
        let mut text = String::new();
        for (index, digit) in whole.char_indices() {
            text.extend((index > 0 && (whole.len() - index) % 3 == 0).then_some(','));
            text.push(digit);
        }
        text + fraction
    })
}

/// `1.234500×10⁰³`
pub fn scientific(value: f64) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    localized(value, |magnitude| {
        let plain = format!("{magnitude:.6e}");
        let (mantissa, exponent) = split_exponent(&plain);
        let digits = format!("{:02}", exponent.abs());
        let raised: String = digits
            .bytes()
            .map(|digit| RAISED[usize::from(digit - b'0')])
            .collect();
        let sign = if exponent < 0 { "⁻" } else { "" };
        format!("{mantissa}×10{sign}{raised}")
    })
}

fn localized(value: f64, write: impl FnOnce(f64) -> String) -> String {
    let magnitude = match value {
        _ if value.is_nan() => "NaN".into(),
        _ if value.is_infinite() => "∞".into(),
        _ => write(value.abs()),
    };
    if value < 0.0 {
        format!("-{magnitude}")
    } else {
        magnitude
    }
}

fn split_exponent(text: &str) -> (&str, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
    (mantissa, exponent.parse().unwrap_or(0))
}
