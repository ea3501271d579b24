; passes: if-convert
; check: fn @adjusted
; not: store
; check: select
; check: store
; not: store
; not: branch
fn @adjusted(%x: i32, %p: i64, %q: i64) -> i32 {
entry:
    store %p, %x
    %negative = slt i32 %x, 0
    branch %negative, adjust, done
adjust:
    store %p, 7: i32
    jump done
done:
    return %x
}

; The load may see the first store, which therefore cannot wait.
; check: fn @watched
; check: branch
fn @watched(%x: i32, %p: i64, %q: i64) -> i32 {
entry:
    store %p, %x
    %seen = load i32 %q
    %negative = slt i32 %x, 0
    branch %negative, adjust, done
adjust:
    store %p, 7: i32
    jump done
done:
    return %seen
}

; No path may get a store that it did not have.
; check: fn @elsewhere
; check: branch
fn @elsewhere(%x: i32, %p: i64, %q: i64) -> i32 {
entry:
    store %q, %x
    %negative = slt i32 %x, 0
    branch %negative, adjust, done
adjust:
    store %p, 7: i32
    jump done
done:
    return %x
}
