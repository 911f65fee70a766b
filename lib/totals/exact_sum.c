#include "totals/exact_sum.h"

#include <math.h>
#include <stdio.h>

/* A limb holds nine decimal digits, or for binary numbers seven hexadecimal ones. */
enum { LIMB_DIGITS = 9, LIMB_BITS = 28, DECIMAL_BASE = 1000000000, BINARY_BASE = 1 << LIMB_BITS };
/* Every limb of a sum or a mean has a position within this distance of 0. */
enum { REACH = 52 };
enum { SPARE_LIMBS = 1 };
enum { PLUS_INFINITY = 1, MINUS_INFINITY = 2 };

/* Limbs have any sign and size, and pass their carries on only when they near overflow. */
struct gf_long_sum {
	int32_t base;
	int16_t lowest, count; /* limbs[0] stands for the base to the power of `lowest` */
	uint16_t scale;
	uint8_t infinities;
	int64_t limbs[];
};

#define MOST_IN_LIMB ((int64_t)1 << 61)

static bool is_long(const struct gf_sum *sum)
{
	return (sum->tag & GF_SCALE_MASK) == GF_LONG_SUM;
}

static int floor_quotient(int number, int divisor)
{
	return number / divisor - (number % divisor < 0);
}

static int widen(struct gf_sum *sum, int position, struct gf_arena *arena, struct gf_error *err)
{
	const struct gf_long_sum *old = sum->limbs;
	int lowest = old->count && old->lowest <= position ? old->lowest : position - SPARE_LIMBS;
	int end = old->count && old->lowest + old->count > position ? old->lowest + old->count
	                                                            : position + 2 + SPARE_LIMBS;
	size_t size = sizeof *old + (size_t)(end - lowest) * sizeof *old->limbs;
	struct gf_long_sum *wider = gf_arena_alloc(arena, size, err);

	if (!wider)
		return -1;
	memset(wider, 0, size);
	*wider = *old;
	wider->lowest = (int16_t)lowest;
	wider->count = (int16_t)(end - lowest);
	for (int i = 0; i < old->count; i++)
		wider->limbs[old->lowest - lowest + i] = old->limbs[i];
	sum->limbs = wider;
	return 0;
}

/* The amount is at most MOST_IN_LIMB in size. */
static int add_to_limb(
    struct gf_sum *sum, int position, int64_t amount, struct gf_arena *arena, struct gf_error *err)
{
	for (; amount; position++) {
		bool is_outside =
		    position < sum->limbs->lowest || position >= sum->limbs->lowest + sum->limbs->count;

		if (is_outside && widen(sum, position, arena, err))
			return -1;
		int64_t *limb = &sum->limbs->limbs[position - sum->limbs->lowest];

		*limb += amount;
		amount = *limb > MOST_IN_LIMB || *limb < -MOST_IN_LIMB ? *limb / sum->limbs->base : 0;
		*limb -= amount * sum->limbs->base;
	}
	return 0;
}

/* Adds an amount times 10, or for binary numbers 2, to this power. */
static int add_scaled(
    struct gf_sum *sum, int64_t amount, int power, struct gf_arena *arena, struct gf_error *err)
{
	bool is_binary = sum->limbs->base == BINARY_BASE;
	int position = is_binary ? floor_quotient(power, LIMB_BITS) : floor_quotient(power, LIMB_DIGITS);
	int64_t factor = is_binary ? (int64_t)1 << (power - position * LIMB_BITS)
	                           : gf_ten_to(power - position * LIMB_DIGITS);
	int64_t high = is_binary ? amount / BINARY_BASE : amount / DECIMAL_BASE;

	if (add_to_limb(sum, position, (amount - high * sum->limbs->base) * factor, arena, err))
		return -1;
	return add_to_limb(sum, position + 1, high * factor, arena, err);
}

static void raise_scale(struct gf_sum *sum, uint64_t scale)
{
	sum->limbs->scale = (uint16_t)gf_max(sum->limbs->scale, scale);
}

static int add_digits(
    struct gf_sum *sum, int64_t digits, uint32_t scale, struct gf_arena *arena, struct gf_error *err)
{
	raise_scale(sum, scale);
	return add_scaled(sum, digits, -(int)scale, arena, err);
}

static int lengthen(struct gf_sum *sum, bool is_binary, struct gf_arena *arena, struct gf_error *err)
{
	struct gf_sum was = *sum;

	if (is_long(sum))
		return 0;
	struct gf_long_sum *limbs = gf_arena_alloc(arena, sizeof *limbs, err);

	if (!limbs)
		return -1;
	*limbs = (struct gf_long_sum){.base = is_binary ? BINARY_BASE : DECIMAL_BASE};
	*sum = (struct gf_sum){.limbs = limbs, .tag = gf_addend_count(&was) << GF_SCALE_BITS | GF_LONG_SUM};
	return add_digits(sum, was.digits, was.tag & GF_SCALE_MASK, arena, err);
}

static int add_infinity(struct gf_sum *sum, bool negative)
{
	sum->limbs->infinities |= negative ? MINUS_INFINITY : PLUS_INFINITY;
	return 0;
}

static int add_decimal(struct gf_sum *sum, struct gf_value *value, struct gf_arena *arena, struct gf_error *err)
{
	for (int64_t power = value->exponent; value->at != value->end;) {
		int64_t digits = 0;

		for (int i = 0; i < GF_MOST_SCALE && value->at != value->end; i++, power--)
			digits = digits * 10 + gf_digit_next(&value->at, value->end);
		if (add_scaled(sum, value->negative ? -digits : digits, (int)power, arena, err))
			return -1;
	}
	return 0;
}

static int add_float(
    struct gf_sum *sum, const struct gf_value *value, struct gf_arena *arena, struct gf_error *err)
{
	bool is_wide = value->kind == GF_IS_F64;
	int fraction_bits = is_wide ? 52 : 23, infinite = is_wide ? 0x7ff : 0xff;
	int exponent = (int)(value->bits >> fraction_bits) & infinite;
	int64_t one = (int64_t)1 << fraction_bits,
	        mantissa = ((int64_t)value->bits & (one - 1)) | (exponent ? one : 0);

	if (exponent == infinite)
		return add_infinity(sum, value->negative);
	return add_scaled(sum, value->negative ? -mantissa : mantissa,
	    (exponent ? exponent : 1) - infinite / 2 - fraction_bits, arena, err);
}

int gf_sum_add(struct gf_sum *sum, uint64_t word, const struct gf_plan *plan, const struct gf_column *column,
    struct gf_text field, struct gf_arena *arena, struct gf_error *err)
{
	struct gf_value value = {0};

	if (lengthen(sum, gf_is_layout_type(column->type), arena, err))
		return -1;
	sum->tag += 1 << GF_SCALE_BITS;
	if (word != GF_ADDEND_LARGE)
		return add_digits(sum, (int64_t)word >> GF_SCALE_BITS, word & GF_SCALE_MASK, arena, err);
	gf_parse_field(plan, column, field.bytes, (struct gf_span){0, (uint32_t)field.size}, &value);
	if (value.kind == GF_IS_INTEGER) {
		int64_t high = value.negative ? (int64_t)value.bits >> 32 : (int64_t)(value.bits >> 32);

		return add_scaled(sum, (uint32_t)value.bits, 0, arena, err)
		    ? -1
		    : add_scaled(sum, high, 32, arena, err);
	}
	if (value.kind != GF_IS_DECIMAL)
		return add_float(sum, &value, arena, err);
	if (gf_is_infinite(&value))
		return add_infinity(sum, value.negative);
	raise_scale(sum, (uint64_t)gf_decimals_of(plan, column, field.bytes, (uint32_t)field.size, &value));
	return add_decimal(sum, &value, arena, err);
}

int gf_sum_merge(struct gf_sum *sum, const struct gf_sum *other, bool is_binary, struct gf_arena *arena,
    struct gf_error *err)
{
	if (gf_sum_add_short(sum, other->digits, other->tag & GF_SCALE_MASK, gf_addend_count(other)))
		return 0;
	if (lengthen(sum, is_binary, arena, err))
		return -1;
	sum->tag += gf_addend_count(other) << GF_SCALE_BITS;
	if (!is_long(other))
		return add_digits(sum, other->digits, other->tag & GF_SCALE_MASK, arena, err);
	raise_scale(sum, other->limbs->scale);
	sum->limbs->infinities |= other->limbs->infinities;
	for (int i = 0; i < other->limbs->count; i++)
		if (add_to_limb(sum, other->limbs->lowest + i, other->limbs->limbs[i], arena, err))
			return -1;
	return 0;
}

int gf_sum_adopt(struct gf_sum *sum, const struct gf_kept_sum *kept, bool is_binary, struct gf_arena *arena,
    struct gf_error *err)
{
	__int128 whole = (__int128)kept->limbs[3] * GF_KEPT_BASE + kept->limbs[2];
	__int128 fraction = (__int128)kept->limbs[1] * GF_KEPT_BASE + kept->limbs[0];

	if (whole == (int64_t)whole) {
		__int128 digits =
		    whole * gf_ten_to(kept->scale) + fraction / gf_ten_to(GF_MOST_SCALE - kept->scale);

		if (digits == (int64_t)digits &&
		    gf_sum_add_short(sum, (int64_t)digits, (uint32_t)kept->scale, kept->count))
			return 0;
	}
	sum->tag = kept->count << GF_SCALE_BITS | kept->scale;
	if (lengthen(sum, is_binary, arena, err))
		return -1;
	if (is_binary)
		return add_scaled(sum, (uint32_t)whole, 0, arena, err)
		    ? -1
		    : add_scaled(sum, (int64_t)(whole >> 32), 32, arena, err);
	for (int i = 0; i < GF_KEPT_LIMBS; i++)
		if (add_to_limb(sum, i - 2, kept->limbs[i], arena, err))
			return -1;
	return 0;
}

int gf_sum_add_exact(struct gf_sum *sum, struct gf_exact *number, struct gf_arena *arena, struct gf_error *err)
{
	if (lengthen(sum, number->is_binary, arena, err))
		return -1;
	for (int power = number->power; number->count; power += number->is_binary ? LIMB_BITS : LIMB_DIGITS) {
		int64_t limb = gf_exact_shorten(number, (uint32_t)sum->limbs->base);

		if (add_scaled(sum, number->negative ? -limb : limb, power, arena, err))
			return -1;
	}
	return 0;
}

static void set_signed(struct gf_exact *number, int64_t digits, int power, bool is_binary)
{
	gf_exact_set(
	    number, digits < 0, digits < 0 ? 0 - (uint64_t)digits : (uint64_t)digits, power, is_binary);
}

bool gf_sum_exact(const struct gf_sum *sum, bool is_binary, struct gf_exact *number)
{
	struct gf_exact limb;

	if (!is_long(sum)) {
		set_signed(number, sum->digits, -gf_sum_decimals(sum), is_binary);
		return true;
	}
	set_signed(number, 0, 0, is_binary);
	for (int i = sum->limbs->count; i-- > 0;) {
		gf_exact_extend(number, (uint32_t)sum->limbs->base, 0);
		set_signed(&limb, sum->limbs->limbs[i], 0, is_binary);
		gf_exact_add(number, &limb);
	}
	number->power = (int16_t)(sum->limbs->lowest * (is_binary ? LIMB_BITS : LIMB_DIGITS));
	return !sum->limbs->infinities;
}

int gf_sum_decimals(const struct gf_sum *sum)
{
	return is_long(sum) ? sum->limbs->scale : (int)(sum->tag & GF_SCALE_MASK);
}

/* A result without its sign, with every limb below the base. Position 0 is limbs[REACH]. */
struct magnitude {
	int64_t base, limbs[2 * REACH];
	int low, high; /* the limbs outside these are 0 */
	bool negative, inexact;
};

/* Returns whether the top limb had to borrow. */
static bool carry_up(struct magnitude *number)
{
	int64_t carry = 0;

	for (int i = number->low; i <= number->high; i++) {
		int64_t limb = number->limbs[i] + carry;

		carry = limb / number->base - (limb % number->base < 0);
		number->limbs[i] = limb - carry * number->base;
	}
	return carry < 0;
}

static void find_magnitude(const struct gf_sum *sum, bool is_binary, struct magnitude *number)
{
	/* Room enough to lengthen a short sum. */
	uint64_t room[32];
	struct gf_arena arena = {.next = (uint8_t *)room, .left = sizeof room};
	struct gf_sum copy = *sum;

	lengthen(&copy, is_binary, &arena, NULL);
	const struct gf_long_sum *limbs = copy.limbs;
	int low = REACH + limbs->lowest;

	*number = (struct magnitude){.base = limbs->base, .low = low, .high = low + limbs->count + 1};
	memcpy(number->limbs + low, limbs->limbs, (size_t)limbs->count * sizeof *limbs->limbs);
	number->negative = carry_up(number);
	for (int i = low; number->negative && i <= number->high; i++)
		number->limbs[i] = -number->limbs[i];
	carry_up(number);
}

/* The quotient goes on down to the limb at `low`. */
static void divide(struct magnitude *number, uint64_t divisor, int low)
{
	uint64_t rest = 0;

	number->low = low < number->low ? low : number->low;
	for (int i = number->high; i >= number->low; i--) {
		unsigned __int128 part =
		    (unsigned __int128)rest * (uint64_t)number->base + (uint64_t)number->limbs[i];

		number->limbs[i] = (int64_t)(part / divisor);
		rest = (uint64_t)(part - (unsigned __int128)divisor * (uint64_t)number->limbs[i]);
	}
	number->inexact = rest != 0;
}

/* An unsigned number of `count` digits, the last `decimals` of which go after the mark. */
static size_t write_fixed(uint8_t *out, const uint8_t *digits, int count, int decimals, uint8_t mark)
{
	uint8_t *at = out;

	for (; count > 0 && *digits == '0'; digits++)
		count--;
	for (int place = count > decimals ? count : decimals + 1; place > 0; place--) {
		if (place == decimals)
			*at++ = mark;
		*at++ = place > count ? '0' : digits[count - place];
	}
	return (size_t)(at - out);
}

static int decimals_for(const struct gf_sum *sum, struct gf_rounding rounding)
{
	return rounding.decimals >= 0 ? rounding.decimals
	                              : gf_sum_decimals(sum) + (rounding.is_mean ? (int)GF_MEAN_DECIMALS : 0);
}

static size_t write_long(const struct gf_sum *sum, struct gf_rounding rounding, uint8_t *out)
{
	int decimals = decimals_for(sum, rounding), count = 0;
	uint8_t digits[2 * REACH * LIMB_DIGITS] = {0};
	struct magnitude number;

	find_magnitude(sum, false, &number);
	divide(&number, rounding.is_mean ? gf_addend_count(sum) : 1, REACH - decimals / LIMB_DIGITS - 1);
	/* The first limb is 0, and takes any carry from rounding. */
	for (int i = (number.high < REACH ? REACH : number.high) + 1; i >= number.low; i--)
		for (int place = LIMB_DIGITS; place-- > 0;)
			digits[count++] = (uint8_t)('0' + number.limbs[i] / gf_ten_to(place) % 10);
	int kept = count - (REACH - number.low) * LIMB_DIGITS + decimals;
	bool tips_up = number.inexact || digits[kept - 1] % 2, is_zero = true;

	for (int i = kept + 1; i < count; i++)
		tips_up |= digits[i] != '0';
	for (int i = kept, carry = digits[kept] + tips_up > '5'; i-- > 0;) {
		int digit = digits[i] - '0' + carry;

		digits[i] = (uint8_t)('0' + digit % 10);
		carry = digit / 10;
		is_zero &= digits[i] == '0';
	}
	bool has_sign = number.negative && !is_zero;

	*out = '-';
	return has_sign + write_fixed(out + has_sign, digits, kept, decimals, rounding.mark);
}

/* The digits of the result, without its sign. Returns false if machine integers cannot tell. */
static inline bool round_short(const struct gf_sum *sum, struct gf_rounding rounding, uint64_t *digits)
{
	int more = decimals_for(sum, rounding) - (int)(sum->tag & GF_SCALE_MASK);
	uint64_t size = sum->digits < 0 ? 0 - (uint64_t)sum->digits : (uint64_t)sum->digits;
	uint64_t divisor = rounding.is_mean ? gf_addend_count(sum) : 1;

	if (is_long(sum) || more > GF_MOST_SCALE ||
	    __builtin_mul_overflow(size, (uint64_t)gf_ten_to(more > 0 ? more : 0), &size) ||
	    __builtin_mul_overflow(divisor, (uint64_t)gf_ten_to(more < 0 ? -more : 0), &divisor))
		return false;
	*digits = size;
	if (divisor > 1)
		*digits = size / divisor + (size % divisor + (size / divisor & 1) > divisor - size % divisor);
	return true;
}

/* write_fixed for a machine integer. It writes junk up to 48 bytes past the mark. */
static inline size_t write_short(uint8_t *out, uint64_t digits, int decimals, uint8_t mark)
{
	uint8_t text[40];

	if (decimals == 0)
		return (size_t)(gf_put_decimal(out, digits) - out);
	if (decimals > GF_MOST_SCALE)
		return write_fixed(out, text, (int)(gf_put_decimal(text, digits) - text), decimals, mark);
	uint64_t one = (uint64_t)gf_ten_to(decimals);
	uint8_t *point = gf_put_decimal(out, digits / one);

	/* The mark takes the place of a leading 1, which keeps the zeros after it. */
	gf_put_decimal(point, one + digits % one);
	*point = mark;
	return (size_t)(point - out) + 1 + (size_t)decimals;
}

size_t gf_sum_text(const struct gf_sum *sum, struct gf_rounding rounding, uint8_t out[GF_SUM_ROOM])
{
	static const char *const infinities[] = {NULL, "inf", "-inf", ""};
	uint64_t digits;

	if (gf_addend_count(sum) == 0)
		return 0;
	if (is_long(sum) && sum->limbs->infinities)
		return (size_t)(stpcpy((char *)out, infinities[sum->limbs->infinities]) - (char *)out);
	if (!round_short(sum, rounding, &digits))
		return write_long(sum, rounding, out);
	bool has_sign = sum->digits < 0 && digits;

	*out = '-';
	return has_sign + write_short(out + has_sign, digits, decimals_for(sum, rounding), rounding.mark);
}

bool gf_sum_word(const struct gf_sum *sum, struct gf_rounding rounding, uint64_t *word)
{
	uint64_t digits;

	if (gf_addend_count(sum) == 0 || !round_short(sum, rounding, &digits) ||
	    digits >= (uint64_t)gf_ten_to(GF_WORD_DIGITS))
		return false;
	int count = (int)gf_count_digits(digits);

	*word = digits ? gf_decimal_word(sum->digits < 0, count - decimals_for(sum, rounding),
	                     digits * (uint64_t)gf_ten_to(GF_WORD_DIGITS - count), false)
	               : GF_ORDER_MIDDLE;
	return true;
}

double gf_sum_double(const struct gf_sum *sum, bool is_mean)
{
	static const double infinities[] = {0, INFINITY, -INFINITY, NAN};
	uint64_t divisor = is_mean ? gf_addend_count(sum) : 1;
	struct magnitude number;
	char text[64];

	if (gf_addend_count(sum) == 0)
		return NAN;
	if (is_long(sum) && sum->limbs->infinities)
		return infinities[sum->limbs->infinities];
	if (!is_long(sum) && sum->digits > -((int64_t)1 << 53) && sum->digits < (int64_t)1 << 53)
		return (double)sum->digits / (double)divisor;
	find_magnitude(sum, true, &number);
	/* Enough for three limbs of the quotient, which settle a double along with whether any more follow. */
	divide(&number, divisor, number.low - 6);
	while (number.high > number.low + 2 && number.limbs[number.high] == 0)
		number.high--;
	for (int i = number.low; i < number.high - 2; i++)
		number.inexact |= number.limbs[i] != 0;
	const int64_t *top = number.limbs + number.high;

	snprintf(text, sizeof text, "%s0x%x%07x%07x.%dp%d", number.negative ? "-" : "", (unsigned)top[0],
	    (unsigned)top[-1], (unsigned)top[-2], number.inexact, (number.high - 2 - REACH) * LIMB_BITS);
	/* Adding 0 takes the sign from a zero. */
	return strtod(text, NULL) + 0.0;
}

bool gf_sum_integer(const struct gf_sum *sum, bool is_signed, uint64_t *bits)
{
	struct magnitude number;

	*bits = (uint64_t)sum->digits;
	if (!is_long(sum))
		return true;
	find_magnitude(sum, true, &number);
	*bits = 0;
	for (int i = number.high; i >= REACH; i--)
		if (__builtin_mul_overflow(*bits, (uint64_t)BINARY_BASE, bits) ||
		    __builtin_add_overflow(*bits, (uint64_t)number.limbs[i], bits))
			return false;
	bool fits = !is_signed || *bits <= (uint64_t)INT64_MAX + number.negative;

	*bits = number.negative ? 0 - *bits : *bits;
	return fits;
}
