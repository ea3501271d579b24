; What is still not known gets the answer that is true of every pointer.
; passes: settle-object-sizes,settle-hints
; check: return 20
; not: object_size
; check: return -1
data @buffer size 24
fn @known() -> i64 {
entry:
    %inside = ptradd i64 @buffer, 4
    %size = object_size i64 %inside [0]
    return %size
}
fn @unknown(%p: i64) -> i64 {
entry:
    %size = object_size i64 %p [0]
    return %size
}
