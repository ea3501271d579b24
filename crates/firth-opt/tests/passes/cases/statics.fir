; One static is never written and the other never read, so neither is left.
; not: store
; not: load
; check: return 7
data @limit internal align 4 size 4 "\07"
data @unread internal align 4 size 4
fn @f(%x: i32) -> i32 {
entry:
    store @unread, %x
    %result = load i32 @limit
    return %result
}
