; A slot whose address a callee gets stays in memory.
; passes: promote-slots
; check: store
; check: load
fn @use
fn @f() -> i32 {
    $s size 4 align 4
entry:
    store $s, 1: i32
    call @use($s: i64)
    %x = load i32 $s
    return %x
}
