constexpr double exact = 1, widened = 0.1f;
constexpr int *null = nullptr, copied = (int)exact;
constexpr unsigned negative = -1; // a constant that 'unsigned int' holds exactly
constexpr float rounded = 0.1; // a constant that 'float' holds exactly
constexpr int whole[] = { 1, 2.0 }; // a constant that 'int' holds exactly
constexpr const int *address = &copied; // or a null pointer
constexpr volatile int changing = 1; // cannot be 'constexpr' with these qualifiers
extern constexpr int shared = 1; // cannot be 'constexpr' with this storage class

enum fixed : int;
enum fixed : long { LONGER }; // has been declared with another underlying type
enum fixed { UNSTATED }; // has been declared with another underlying type
int wide = u8'ab'; // must be one byte

int statements(int *pointer) {
    enum fixed : char;
    static_assert(sizeof(enum fixed) == 1);
    for (static int allowed;;) break;
    (void)(pointer < nullptr); // '<' cannot be applied
    (void)(nullptr == 1); // '==' cannot be applied
    (void)(long)nullptr; // cannot cast
    return pointer == nullptr && nullptr == 0;
}
