; passes: propagate-constants
fn @use
fn @fail() -> i32 internal noinline {
entry:
    call @use(0: i32)
    return -1
}
fn @replaceable() -> i32 weak {
entry:
    return -1
}

; check: fn @decided
; not: select
; run: decided 20 1 2
fn @decided(%x: i32, %a: i32, %b: i32) -> i32 {
entry:
    %large = slt i32 10, %x
    branch %large, choose, other
choose:
    %small = slt i32 %x, 5
    %r = select i32 %small, %a, %b
    return %r
other:
    return 0
}

; The same select is used where nothing is known.
; check: fn @shared
; check: select
; run: shared 2 1 2
fn @shared(%x: i32, %a: i32, %b: i32) -> i32 {
entry:
    %large = slt i32 10, %x
    branch %large, choose, after
choose:
    %small = slt i32 %x, 5
    %r = select i32 %small, %a, %b
    call @use(%r: i32)
    jump after
after:
    %again = slt i32 %x, 5
    %s = select i32 %again, %a, %b
    return %s
}

; An access proves nothing to the call before it, which may not return.
; check: fn @before_access
; check: select
fn @before_access(%p: i64, %a: i32, %b: i32) -> i32 {
entry:
    %null = eq i64 %p, 0
    %r = select i32 %null, %a, %b
    call @use(%r: i32)
    %value = load i32 %p
    return %value
}

; check: fn @result
; check: call @fail
; check: return 0
fn @result() -> i32 {
entry:
    %r = call @fail() -> i32
    %s = add i32 %r, 1
    return %s
}

; check: fn @unknown_result
; check: add
fn @unknown_result() -> i32 {
entry:
    %r = call @replaceable() -> i32
    %s = add i32 %r, 1
    return %s
}
