; What is not known yet stays open, since inlining may show it.
; passes: measure-objects
; check: return 20
; check: object_size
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
