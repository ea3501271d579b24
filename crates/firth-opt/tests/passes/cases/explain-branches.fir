; passes: explain-branches

; keeps: magnitude
fn @magnitude(%x: i32) -> i32 {
    entry_count 100
entry:
    %is_negative = slt i32 %x, 0
    branch %is_negative, negate, done
negate:
    %negated = sub i32 0, %x
    return %negated
done:
    return %x
}
