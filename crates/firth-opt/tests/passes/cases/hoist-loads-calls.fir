; passes: hoist-loads
fn @feclearexcept
fn @report
data @out align 8 size 8
fn @quotient(%x: f64) -> f64 internal {
entry:
    %y = fdiv f64 100.0, %x
    return %y
}

; A call that only computes leaves its loop.
; check: fn @plain
; check: call @quotient
; check: jump
; check: call @report
fn @plain(%x: f64, %n: i32) {
entry:
    jump body(0)
body(%i: i32):
    %y = call @quotient(%x: f64) -> f64 nomemory returns
    store @out, %y
    call @report(%i: i32)
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    return
}

; It stays where the exceptions that it may raise are cleared in each iteration.
; check: fn @clearing
; not: call @quotient
; check: jump
; check: call @quotient
fn @clearing(%x: f64, %n: i32) {
entry:
    jump body(0)
body(%i: i32):
    %y = call @quotient(%x: f64) -> f64 nomemory returns
    store @out, %y
    call @feclearexcept(%i: i32)
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    return
}
