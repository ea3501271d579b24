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
