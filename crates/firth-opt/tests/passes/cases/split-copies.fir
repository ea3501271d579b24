; passes: split-copies
data @from align 8 size 24 "abcdefghijklmnopqrstuvwx"

; Both words are loaded before either is stored, since the places may overlap.
; check: fn @two_words
; check: load i64
; not: store
; check: load i64
; check: store
; not: move
; run: two_words
fn @two_words() -> i64 {
entry:
    %to = ptradd i64 @from, 8
    move %to, @from, 16 [align 8]
    %last = ptradd i64 @from, 16
    %word = load i64 %last
    return %word
}

; Long, unaligned and volatile copies stay.
; check: fn @others
; not: store
fn @others(%to: i64, %from: i64) {
entry:
    copy %to, %from, 24 [align 8]
    copy %to, %from, 16
    copy %to, %from, 8 [align 8 volatile]
    return
}
