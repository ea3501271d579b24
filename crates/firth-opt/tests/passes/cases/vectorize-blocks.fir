; passes: vectorize-blocks
data @words size 64 "the quick brown fox jumps over the lazy dog and runs away"
data @results size 64 ""

; Four sums become one.
; check: fn @add_four
; check: load i32x4
; not: load i32 
; check: add i32x4
; check: store
; not: store
; check: return
; run: add_four 5
fn @add_four(%x: i32) -> i128 {
entry:
    %a = load i32 @words
    %sum_a = add i32 %a, %x
    store @results, %sum_a
    %from_b = ptradd i64 @words, 4
    %b = load i32 %from_b
    %sum_b = add i32 %b, %x
    %to_b = ptradd i64 @results, 4
    store %to_b, %sum_b
    %from_c = ptradd i64 @words, 8
    %c = load i32 %from_c
    %sum_c = add i32 %x, %c
    %to_c = ptradd i64 @results, 8
    store %to_c, %sum_c
    %from_d = ptradd i64 @words, 12
    %d = load i32 %from_d
    %sum_d = add i32 %d, %x
    %to_d = ptradd i64 @results, 12
    store %to_d, %sum_d
    %all = load i128 @results
    return %all
}

; The first store may change what the second load reads.
; check: fn @may_overlap
; not: f64x2
; check: return
fn @may_overlap(%to: i64, %from: i64) {
entry:
    %a = load f64 %from
    %square_a = fmul f64 %a, %a
    store %to, %square_a
    %from_b = ptradd i64 %from, 8
    %b = load f64 %from_b
    %square_b = fmul f64 %b, %b
    %to_b = ptradd i64 %to, 8
    store %to_b, %square_b
    return
}

; Here it cannot.
; check: fn @in_place
; check: fmul f64x2
fn @in_place(%pair: i64) {
entry:
    %a = load f64 %pair
    %square_a = fmul f64 %a, %a
    store %pair, %square_a
    %second = ptradd i64 %pair, 8
    %b = load f64 %second
    %square_b = fmul f64 %b, %b
    store %second, %square_b
    return
}

; A load of both would wait for the store to one.
; check: fn @just_written
; not: f64x2
fn @just_written(%pair: i64, %x: f64) {
entry:
    store %pair, %x
    %second = ptradd i64 %pair, 8
    %a = load f64 %pair
    %b = load f64 %second
    %square_a = fmul f64 %a, %a
    %square_b = fmul f64 %b, %b
    store %pair, %square_a
    store %second, %square_b
    return
}
