; Sixteen words are loaded before the first is stored, which takes more registers than there are.
; passes: order-accesses

; check: fn @apart
; check: store
; check: load
fn @apart(%p: i64, %q: i64 restrict) {
entry:
    %from0 = ptradd i64 %p, 8
    %word0 = load i64 %from0
    %from1 = ptradd i64 %p, 16
    %word1 = load i64 %from1
    %from2 = ptradd i64 %p, 24
    %word2 = load i64 %from2
    %from3 = ptradd i64 %p, 32
    %word3 = load i64 %from3
    %from4 = ptradd i64 %p, 40
    %word4 = load i64 %from4
    %from5 = ptradd i64 %p, 48
    %word5 = load i64 %from5
    %from6 = ptradd i64 %p, 56
    %word6 = load i64 %from6
    %from7 = ptradd i64 %p, 64
    %word7 = load i64 %from7
    %from8 = ptradd i64 %p, 72
    %word8 = load i64 %from8
    %from9 = ptradd i64 %p, 80
    %word9 = load i64 %from9
    %from10 = ptradd i64 %p, 88
    %word10 = load i64 %from10
    %from11 = ptradd i64 %p, 96
    %word11 = load i64 %from11
    %from12 = ptradd i64 %p, 104
    %word12 = load i64 %from12
    %from13 = ptradd i64 %p, 112
    %word13 = load i64 %from13
    %from14 = ptradd i64 %p, 120
    %word14 = load i64 %from14
    %from15 = ptradd i64 %p, 128
    %word15 = load i64 %from15
    %to0 = ptradd i64 %q, 8
    store %to0, %word0
    %to1 = ptradd i64 %q, 16
    store %to1, %word1
    %to2 = ptradd i64 %q, 24
    store %to2, %word2
    %to3 = ptradd i64 %q, 32
    store %to3, %word3
    %to4 = ptradd i64 %q, 40
    store %to4, %word4
    %to5 = ptradd i64 %q, 48
    store %to5, %word5
    %to6 = ptradd i64 %q, 56
    store %to6, %word6
    %to7 = ptradd i64 %q, 64
    store %to7, %word7
    %to8 = ptradd i64 %q, 72
    store %to8, %word8
    %to9 = ptradd i64 %q, 80
    store %to9, %word9
    %to10 = ptradd i64 %q, 88
    store %to10, %word10
    %to11 = ptradd i64 %q, 96
    store %to11, %word11
    %to12 = ptradd i64 %q, 104
    store %to12, %word12
    %to13 = ptradd i64 %q, 112
    store %to13, %word13
    %to14 = ptradd i64 %q, 120
    store %to14, %word14
    %to15 = ptradd i64 %q, 128
    store %to15, %word15
    return
}

; No load may pass a store that can overwrite it.
; check: fn @may_overlap
; check: store
; not: load
fn @may_overlap(%p: i64, %q: i64) {
entry:
    %from0 = ptradd i64 %p, 8
    %word0 = load i64 %from0
    %from1 = ptradd i64 %p, 16
    %word1 = load i64 %from1
    %from2 = ptradd i64 %p, 24
    %word2 = load i64 %from2
    %from3 = ptradd i64 %p, 32
    %word3 = load i64 %from3
    %from4 = ptradd i64 %p, 40
    %word4 = load i64 %from4
    %from5 = ptradd i64 %p, 48
    %word5 = load i64 %from5
    %from6 = ptradd i64 %p, 56
    %word6 = load i64 %from6
    %from7 = ptradd i64 %p, 64
    %word7 = load i64 %from7
    %from8 = ptradd i64 %p, 72
    %word8 = load i64 %from8
    %from9 = ptradd i64 %p, 80
    %word9 = load i64 %from9
    %from10 = ptradd i64 %p, 88
    %word10 = load i64 %from10
    %from11 = ptradd i64 %p, 96
    %word11 = load i64 %from11
    %from12 = ptradd i64 %p, 104
    %word12 = load i64 %from12
    %from13 = ptradd i64 %p, 112
    %word13 = load i64 %from13
    %from14 = ptradd i64 %p, 120
    %word14 = load i64 %from14
    %from15 = ptradd i64 %p, 128
    %word15 = load i64 %from15
    %to0 = ptradd i64 %q, 8
    store %to0, %word0
    %to1 = ptradd i64 %q, 16
    store %to1, %word1
    %to2 = ptradd i64 %q, 24
    store %to2, %word2
    %to3 = ptradd i64 %q, 32
    store %to3, %word3
    %to4 = ptradd i64 %q, 40
    store %to4, %word4
    %to5 = ptradd i64 %q, 48
    store %to5, %word5
    %to6 = ptradd i64 %q, 56
    store %to6, %word6
    %to7 = ptradd i64 %q, 64
    store %to7, %word7
    %to8 = ptradd i64 %q, 72
    store %to8, %word8
    %to9 = ptradd i64 %q, 80
    store %to9, %word9
    %to10 = ptradd i64 %q, 88
    store %to10, %word10
    %to11 = ptradd i64 %q, 96
    store %to11, %word11
    %to12 = ptradd i64 %q, 104
    store %to12, %word12
    %to13 = ptradd i64 %q, 112
    store %to13, %word13
    %to14 = ptradd i64 %q, 120
    store %to14, %word14
    %to15 = ptradd i64 %q, 128
    store %to15, %word15
    return
}
