; Three arms with two values, one of them the default's, become one select on a range.
; passes: if-convert
; not: branch
; check: select
; not: select
; run: f 3 10 20
; run: f 4 10 20
; run: f 5 10 20
; run: f 6 10 20
fn @f(%x: i32, %a: i32, %b: i32) -> i32 {
entry:
    %four = eq i32 %x, 4
    branch %four, done(%a), second
second:
    %five = eq i32 %x, 5
    branch %five, done(%a), third
third:
    %six = eq i32 %x, 6
    branch %six, done(%b), done(%b)
done(%result: i32):
    return %result
}
