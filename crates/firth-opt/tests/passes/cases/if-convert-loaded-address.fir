; passes: if-convert
; not: branch
; check: load
; not: load
; check: store
; not: store
fn @mark(%a: i32, %state: i64) {
entry:
    %c = slt i32 %a, 50
    branch %c, yes, no
yes:
    %p = load i64 %state
    %first = ptradd i64 %p, 4
    store %first, 3: i32
    return
no:
    %q = load i64 %state
    %second = ptradd i64 %q, 4
    store %second, 7: i32
    return
}
