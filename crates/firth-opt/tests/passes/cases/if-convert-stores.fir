; passes: if-convert
; not: branch
; check: select
; check: store
; not: store
fn @step(%a: i32, %b: i32, %p: i64) {
entry:
    %c = slt i32 %a, 0
    branch %c, yes, no
yes:
    store %p, %b
    return
no:
    store %p, 7: i32
    return
}
