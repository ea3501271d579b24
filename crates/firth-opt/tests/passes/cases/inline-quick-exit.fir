; A loop gets the test once, however often the pass runs. A function that counts its calls first is called as before.
; passes: inline,inline
fn @work
data @cache align 4 size 4
data @calls align 4 size 4
fn @get(%p: i64) -> i32 {
entry:
    %cached = load i32 %p
    %known = ne i32 %cached, 0
    branch %known, quick, slow
quick:
    return %cached
slow:
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    store %p, 5: i32
    return 6
}
fn @count_and_get(%p: i64) -> i32 {
entry:
    store @calls, 1: i32
    %cached = load i32 %p
    %known = ne i32 %cached, 0
    branch %known, quick, slow
quick:
    return %cached
slow:
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    call @work(0: i64, 1: i32, 2: i32, 3: i32, 4: i32, 5: i32, 6: i32, 7: i32, 8: i32, 9: i32, 10: i32, 11: i32, 12: i32)
    store %p, 5: i32
    return 6
}

; check: fn @f
; check: load i32 @cache
; not: load
; check: call @get
; not: load
; check: call @count_and_get
; run: f 3
fn @f(%n: i32) -> i32 {
entry:
    jump again(0, 0)
again(%i: i32, %sum: i32):
    %a = call @get(@cache: i64) -> i32
    %b = call @count_and_get(@cache: i64) -> i32
    %both = mul i32 %a, %b
    %total = add i32 %sum, %both
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, again(%next, %total), done
done:
    return %total
}
