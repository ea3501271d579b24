; passes: fold-library-calls
fn @strlen standard
fn @strcmp standard
fn @malloc standard
fn @free standard
data @short private constant size 3 "-v"
data @long private constant size 7 "--help"
data @changing size 3 "-v"

; check: fn @length
; check: return 6
fn @length() -> i64 {
entry:
    %n = call @strlen(@long: i64) -> i64
    return %n
}

; check: fn @unknown_length
; check: call @strlen
fn @unknown_length() -> i64 {
entry:
    %n = call @strlen(@changing: i64) -> i64
    return %n
}

; Each byte is read only if the one before has matched.
; check: fn @compare
; not: call
; check: load
; not: load
; check: branch
; check: load
; check: branch
; check: load
; check: call @strcmp(%arg0: i64, @long
fn @compare(%s: i64) -> i32 {
entry:
    %a = call @strcmp(%s: i64, @short: i64) -> i32
    %b = call @strcmp(%s: i64, @long: i64) -> i32
    %r = mul i32 %a, %b
    return %r
}

; check: fn @unread
; not: call
; not: store
fn @unread(%n: i64) {
entry:
    %p = call @malloc(%n: i64) -> i64
    store %p, 1: i8
    call @free(%p: i64)
    return
}

; check: fn @tested
; check: call @malloc
; check: call @free
fn @tested(%n: i64) -> i32 {
entry:
    %p = call @malloc(%n: i64) -> i64
    %failed = eq i64 %p, 0
    call @free(%p: i64)
    %r = zext i32 %failed
    return %r
}
