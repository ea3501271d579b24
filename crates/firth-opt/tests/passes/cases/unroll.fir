; passes: unroll-loops,promote-slots
; The array becomes scalars once its indices are constants.
; not: branch
; not: store
; check: return
; run: squares 5
fn @squares(%x: i32) -> i32 {
    $array size 16 align 4
entry:
    jump test(0)
test(%i: i32):
    %more = slt i32 %i, 4
    branch %more, body, done
body:
    %index = sext i64 %i
    %offset = shl i64 %index, 2
    %place = ptradd i64 $array, %offset
    %value = mul i32 %x, %i
    store %place, %value
    %next = add nsw i32 %i, 1
    jump test(%next)
done:
    %last = ptradd i64 $array, 12
    %result = load i32 %last
    return %result
}
