; passes: forward-loads
; An aligned copy leaves its source as it was, wherever it goes.
; check: fn @aligned
; check: store
; not: load
fn @aligned(%to: i64, %from: i64) -> i32 {
entry:
    %first = load i32 %from [align 4]
    store %to, %first [align 4]
    %again = load i32 %from [align 4]
    return %again
}

; An unaligned one may overwrite a part of it.
; check: fn @unaligned
; check: store
; check: load
fn @unaligned(%to: i64, %from: i64) -> i32 {
entry:
    %first = load i32 %from [align 1]
    store %to, %first [align 1]
    %again = load i32 %from [align 1]
    return %again
}
