; Two functions that only call each other go. One that a table leads to stays, and so does one that is marked.
; passes: remove-dead-symbols
; not: return 1
; check: return 2
; check: return 3
fn @ping() -> i32 internal {
entry:
    %r = call @pong() -> i32
    return 1
}
fn @pong() -> i32 internal {
entry:
    %r = call @ping() -> i32
    return 1
}
fn @listed() -> i32 internal {
entry:
    return 2
}
fn @marked() -> i32 internal keep {
entry:
    return 3
}
data @table align 8 size 8 [0: @listed]
