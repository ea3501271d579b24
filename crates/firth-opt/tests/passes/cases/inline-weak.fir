; The linker may replace a weak function, so its body says nothing.
; check: call @hook
fn @hook() -> i32 weak {
entry:
    return 1
}
fn @f() -> i32 {
entry:
    %x = call @hook() -> i32
    return %x
}
