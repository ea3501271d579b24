; passes: if-convert
; not: branch
; check: load
; not: load
fn @child(%node: i64, %key: i32) -> i64 {
entry:
    %less = slt i32 %key, 0
    branch %less, left, right
left:
    %l = load i64 %node
    return %l
right:
    %field = ptradd i64 %node, 8
    %r = load i64 %field
    return %r
}
