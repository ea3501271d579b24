; passes: forward-loads
fn @unknown
data @counter align 4 size 4
data @other align 4 size 4
data @kept align 8 size 8
fn @count() internal {
entry:
    store @counter, 1: i32
    return
}
fn @set(%p: i64) internal {
entry:
    store %p, 5: i32
    return
}
fn @keep(%p: i64) internal {
entry:
    store @kept, %p
    return
}

; check: fn @other_global
; check: return 7
fn @other_global() -> i32 {
entry:
    store @other, 7: i32
    call @count()
    call @set(@counter: i64)
    %r = load i32 @other
    return %r
}

; check: fn @same_global
; check: load
fn @same_global() -> i32 {
entry:
    store @counter, 7: i32
    call @count()
    %r = load i32 @counter
    return %r
}

; A pointer may lead to the global.
; check: fn @pointer
; check: load
fn @pointer(%p: i64) -> i32 {
entry:
    store %p, 7: i32
    call @count()
    %r = load i32 %p
    return %r
}

; The slot changes in the call that it is lent to, and in no other.
; check: fn @lent
; check: call @set
; check: load
; not: load
; check: return
fn @lent() -> i32 {
    $p size 4 align 4
entry:
    store $p, 7: i32
    call @set($p: i64)
    %a = load i32 $p
    call @unknown()
    %b = load i32 $p
    %r = mul i32 %a, %b
    return %r
}

; check: fn @captured
; check: call @unknown
; check: load
fn @captured() -> i32 {
    $p size 4 align 4
entry:
    call @keep($p: i64)
    store $p, 7: i32
    call @unknown()
    %r = load i32 $p
    return %r
}
