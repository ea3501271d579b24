; passes: gather-stores

; check: fn @apart
; not: store
; check: load
; not: store
; check: load
; check: store
fn @apart(%to: i64 restrict, %from: i64 restrict) {
entry:
    %a = load f64 %from
    %x = fmul f64 %a, %a
    store %to, %x
    %second = ptradd i64 %from, 8
    %b = load f64 %second
    %y = fmul f64 %b, %b
    %next = ptradd i64 %to, 8
    store %next, %y
    return
}

; keeps: overlapping
fn @overlapping(%to: i64, %from: i64) {
entry:
    %a = load f64 %from
    %x = fmul f64 %a, %a
    store %to, %x
    %second = ptradd i64 %from, 8
    %b = load f64 %second
    %y = fmul f64 %b, %b
    %next = ptradd i64 %to, 8
    store %next, %y
    return
}
