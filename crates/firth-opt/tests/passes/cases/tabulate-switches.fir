; passes: tabulate-switches
; check: load i8
; run: f 0
; run: f 3
; run: f 5
; run: f 6
fn @f(%x: i32) -> i32 {
entry:
    switch %x, done(0), done(31) [1], done(28) [2], done(30) [4], done(200) [5]
done(%result: i32):
    return %result
}
