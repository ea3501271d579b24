; passes: version-checked-loops

; The copy lacks the trap, which the old loop still reaches in its own iteration.
; check: fn @counted
; check: trap_if
; not: trap_if
; run: counted 3 100
; run: counted 50 50
fn @counted(%n: i64, %length: i64) -> i64 {
entry:
    jump round(0, 0)
round(%i: i64, %sum: i64):
    %is_beyond = ule i64 %length, %i
    trap_if %is_beyond [1]
    %more = add i64 %sum, %i
    %next = add i64 %i, 1
    %goes_on = ne i64 %next, %n
    branch %goes_on, round(%next, %more), done
done:
    return %more
}
