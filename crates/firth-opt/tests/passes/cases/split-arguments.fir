; passes: split-arguments
data @point align 8 size 24

; check: fn @reads(%arg0: i64, %arg1: i64, %arg2: i64)
; not: load
fn @reads(%p: stack_copy(size 24 align 8), %bias: i64) -> i64 internal {
entry:
    %x = load i64 %p
    %last = ptradd i64 %p, 16
    %z = load i64 %last
    %difference = sub i64 %x, %z
    %result = add i64 %difference, %bias
    return %result
}

; A load through a field is no field itself.
; check: fn @follows(%arg0: i64, %arg1: i64)
; check: load i64 %arg0
; check: load i64 %arg1
fn @follows(%p: stack_copy(size 24 align 8)) -> i64 internal {
entry:
    %first = load i64 %p
    %last = ptradd i64 %p, 16
    %second = load i64 %last
    %x = load i64 %first
    %y = load i64 %second
    %result = sub i64 %x, %y
    return %result
}

fn @passes_on(%p: i64) -> i64 {
entry:
    %result = call @follows(%p: stack_copy(size 24 align 8)) -> i64
    return %result
}

; The caller must not see the store.
; check: fn @writes(%arg0: stack_copy
fn @writes(%p: stack_copy(size 24 align 8)) -> i64 internal {
entry:
    store %p, 5: i64
    %x = load i64 %p
    return %x
}

; run: main 40
fn @main(%x: i64) -> i64 {
entry:
    store @point, %x
    %first = call @writes(@point: stack_copy(size 24 align 8)) -> i64
    %second = call @reads(@point: stack_copy(size 24 align 8), %first: i64) -> i64
    return %second
}
