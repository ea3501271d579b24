//! Numbers as gcov prints them.

/// `part` of `whole`, computed in single precision so that it rounds as gcov's does. Without
/// decimals, what happened at all is never shown as 0%.
pub fn percentage(part: u64, whole: u64, decimals: usize) -> String {
    let share = if whole == 0 { 0.0 } else { 100.0 * part as f32 / whole as f32 };
    let share = if decimals == 0 && share > 0.0 && share < 0.5 { 1.0 } else { share };
    format!("{share:.decimals$}%")
}

/// `count` with a metric prefix, as in `1.2k`.
pub fn abbreviated(count: u64) -> String {
    let mut unit = 1u64;
    for prefix in "kMGTPE".chars().take_while(|_| count >= 1000) {
        unit *= 1000;
        if count.saturating_add(unit / 2) / unit < 1000 {
            return format!("{:.1}{prefix}", count as f32 / unit as f32);
        }
    }
    count.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_events_are_not_rounded_away() {
        assert_eq!([percentage(1, 1000, 0), percentage(0, 0, 0), percentage(2, 3, 2)], ["1%", "0%", "66.67%"]);
    }

    #[test]
    fn large_counts_get_a_prefix() {
        assert_eq!([999, 1234, 999_999, u64::MAX].map(abbreviated), ["999", "1.2k", "1.0M", "18.4E"]);
    }
}
