; passes: version-functions
; check: fn @scale
; check: call @scale.avx2
fn @scale(%p: i64, %n: i64, %by: f32) {
    override "on=second_versions"
entry:
    jump loop(0)
loop(%i: i64):
    %offset = shl i64 %i, 2
    %at = ptradd i64 %p, %offset
    %old = load f32 %at
    %square = fmul f32 %old, %old
    %new = fmul f32 %square, %by
    store %at, %new
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next), done
done:
    return
}

; Where floats may be regrouped, the result could depend on the processor.
; check: fn @scale_loosely
; not: scale_loosely.avx2
fn @scale_loosely(%p: i64, %n: i64, %by: f32) {
    override "on=second_versions"
entry:
    jump loop(0)
loop(%i: i64):
    %offset = shl i64 %i, 2
    %at = ptradd i64 %p, %offset
    %old = load f32 %at
    %square = fmul fast f32 %old, %old
    %new = fmul fast f32 %square, %by
    store %at, %new
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next), done
done:
    return
}
