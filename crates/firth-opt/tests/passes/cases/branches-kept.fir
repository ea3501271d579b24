; passes: merge-tests,thread-jumps,tabulate-switches
data @g align 4 size 4
; The store happens only between the two tests, and neither decides the other.
; keeps: digit
fn @digit(%c: i32) -> i32 {
entry:
    %below = slt i32 %c, 48
    branch %below, no, second
second:
    store @g, %c
    %within = sle i32 %c, 57
    branch %within, yes, no
yes:
    return 1
no:
    return 0
}
; One case gives what no table can hold.
; keeps: choose
fn @choose(%x: i32, %y: i32) -> i32 {
entry:
    switch %x, done(0), done(31) [1], done(%y) [2], done(30) [4], done(200) [5]
done(%result: i32):
    return %result
}
; A table would have a million entries.
; keeps: sparse
fn @sparse(%x: i32) -> i32 {
entry:
    switch %x, done(0), done(31) [1], done(28) [1000], done(30) [50000], done(200) [1000000]
done(%result: i32):
    return %result
}
