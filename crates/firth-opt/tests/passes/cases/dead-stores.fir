; The first store is overwritten unseen. A callee may see the second.
; passes: remove-dead-stores
; not: 1: i32
; check: 2: i32
; check: 3: i32
fn @look
fn @f(%p: i64) {
entry:
    store %p, 1: i32
    store %p, 2: i32
    call @look()
    store %p, 3: i32
    return
}
