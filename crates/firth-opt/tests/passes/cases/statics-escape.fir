; A static whose address gets away may be written, and a volatile store stays though nothing reads it.
; passes: analyse-statics,fold-globals
; check: store @port
; check: load i32 @limit
fn @change
data @limit internal align 4 size 4 "\07"
data @port internal align 4 size 4
fn @f(%x: i32) -> i32 {
entry:
    store @port, %x [align 4 volatile]
    call @change(@limit: i64)
    %result = load i32 @limit
    return %result
}
