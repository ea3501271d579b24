; Dense cases round zero get a table, and a distant one a comparison.
; passes: lower-switches
; check: jump_table
; run: f -2
; run: f -3
; run: f 0
; run: f 3
; run: f 4
; run: f 100000
fn @f(%x: i32) -> i32 {
entry:
    switch %x, done(9), done(1) [0], done(2) [1], done(3) [3], done(4) [100000], done(5) [4294967294], done(6) [4294967295]
done(%result: i32):
    return %result
}

; A table that would start at two starts at zero, and saves the subtraction.
; check: fn @from_two
; not: add
; check: jump_table
; run: from_two 0
; run: from_two 1
; run: from_two 2
; run: from_two 7
; run: from_two 8
; run: from_two -1
fn @from_two(%x: i32) -> i32 {
entry:
    switch %x, done(9), done(1) [2], done(2) [3], done(3) [4], done(4) [6], done(5) [7]
done(%result: i32):
    return %result
}
