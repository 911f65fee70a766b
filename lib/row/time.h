/* Dates and times, as seconds and nanoseconds on one scale where times of day precede all dates. */
#pragma once

#include "row/number.h"

#define GF_DAY 86400
/* Both leave room for an offset of a day in either direction. */
#define GF_TIMES_OF_DAY_START (2 * GF_DAY)
#define GF_DATES_START (8 * GF_DAY)

/* The day numbers of 1970-01-01 and 10000-01-01. */
#define GF_EPOCH_DAY 719528
#define GF_END_DAY 3652425

struct gf_scanner {
	const uint8_t *at, *end;
};

GF_HD bool gf_accept(struct gf_scanner *text, uint8_t byte)
{
	bool found = text->at < text->end && *text->at == byte;

	text->at += found;
	return found;
}

/* Reads from `least` to `most` digits. Returns -1 if there are fewer. */
GF_HD int gf_accept_digits(struct gf_scanner *text, int least, int most)
{
	int number = 0, count = 0;

	GF_ROLLED
	for (; count < most && text->at < text->end && gf_is_digit(*text->at); count++)
		number = number * 10 + (*text->at++ - '0');
	return count < least ? -1 : number;
}

/* Reads up to 8 letters, and packs them in lower case. */
GF_HD uint64_t gf_accept_letters(struct gf_scanner *text)
{
	uint64_t packed = 0;

	GF_ROLLED
	for (int shift = 0; shift < 64 && text->at < text->end && (uint8_t)(gf_lower(*text->at) - 'a') < 26;
	     shift += 8)
		packed |= (uint64_t)gf_lower(*text->at++) << shift;
	return packed;
}

/* Days since January 1 of year 0, or -1 if there is no such date. */
GF_HD int gf_day_number(int year, int month, int day)
{
	int leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
	int length = month == 2 ? 28 + leap : 30 + ((month + month / 8) & 1);

	if (year < 0 || month < 1 || month > 12 || day < 1 || day > length)
		return -1;
	int before_month = (367 * month - 362) / 12 - (month > 2 ? 2 - leap : 0);

	return year * 365 + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 + before_month + day - 1;
}

/* January 1 of year 0 is a Saturday. */
GF_HD int gf_days_since_monday(int day_number)
{
	return (day_number + 5) % 7;
}

struct gf_date {
	int year, month, day;
};

GF_HD struct gf_date gf_date_of(int number)
{
	/* Years that start in March have the leap day last. Year 0 is taken for the 400th, to keep all
	 * positive. */
	int days = number - 60 + 146097, in_era = days % 146097;
	int year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
	int in_year = in_era - (365 * year + year / 4 - year / 100), month = (5 * in_year + 2) / 153;
	struct gf_date date = {(days / 146097 - 1) * 400 + year + (month >= 10), (month + 2) % 12 + 1,
	    in_year - (153 * month + 2) / 5 + 1};

	return date;
}

/* Reads a year of four digits; or, unless `latest` is 0, of two, as the last such year up to that. */
GF_HD int gf_accept_year(struct gf_scanner *text, int latest)
{
	const uint8_t *start = text->at;
	int year = gf_accept_digits(text, latest ? 2 : 4, 4);

	if (!latest || text->at - start == 4)
		return year;
	return text->at - start == 2 ? latest - (latest + 100 - year) % 100 : -1;
}

/* A year of four digits in front cannot be misread, so dmy and mdy take that too. */
GF_HD int gf_accept_date(struct gf_scanner *text, unsigned type, int latest_year)
{
	const uint8_t *start = text->at;
	int first = gf_accept_digits(text, 1, 4);
	bool year_first = text->at - start == 4;

	if (text->at == text->end || (!year_first && (type == GF_TIME || text->at - start > 2)))
		return -1;
	uint8_t mark = *text->at++;
	int second = gf_accept_digits(text, 1, 2);

	if ((mark != '-' && mark != '/' && mark != '.') || !gf_accept(text, mark))
		return -1;
	if (year_first)
		return gf_day_number(first, second, gf_accept_digits(text, 1, 2));
	int year = gf_accept_year(text, latest_year);

	return type == GF_DMY ? gf_day_number(year, second, first) : gf_day_number(year, first, second);
}

GF_HD bool gf_accept_fraction(struct gf_scanner *text, uint32_t *nanoseconds)
{
	const uint8_t *start = text->at;

	for (uint32_t unit = 100000000; text->at < text->end && gf_is_digit(*text->at); unit /= 10)
		*nanoseconds += unit * (uint32_t)(*text->at++ - '0');
	return text->at > start;
}

/* Returns seconds since midnight, or -1. A leap second is left to row/written_time.h. */
GF_HD int gf_accept_clock(struct gf_scanner *text, uint8_t decimal_mark, uint32_t *nanoseconds)
{
	int hour = gf_accept_digits(text, 1, 2), second = 0;
	int minute = gf_accept(text, ':') ? gf_accept_digits(text, 2, 2) : -1;

	if (gf_accept(text, ':')) {
		second = gf_accept_digits(text, 2, 2);
		if ((gf_accept(text, '.') || gf_accept(text, decimal_mark)) &&
		    !gf_accept_fraction(text, nanoseconds))
			return -1;
	}
	if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59)
		return -1;
	return (hour * 60 + minute) * 60 + second;
}

/* Reads the rest of the text as a zone, and gives its offset in seconds. */
GF_HD bool gf_accept_zone(struct gf_scanner *text, int *offset)
{
	*offset = 0;
	if (text->at == text->end || gf_is_word(text->at, text->end, "z") ||
	    gf_is_word(text->at, text->end, " utc"))
		return true;
	gf_accept(text, ' ');
	bool west = gf_accept(text, '-');

	if (!west && !gf_accept(text, '+'))
		return false;
	int hours = gf_accept_digits(text, 2, 2), minutes = 0;

	if (gf_accept(text, ':') || text->at < text->end)
		minutes = gf_accept_digits(text, 2, 2);
	*offset = (hours * 60 + minutes) * (west ? -60 : 60);
	return text->at == text->end && hours >= 0 && hours <= 23 && minutes >= 0 && minutes <= 59;
}

GF_HD bool gf_parse_time(
    const uint8_t *at, const uint8_t *end, unsigned type, uint8_t decimal_mark, struct gf_value *value)
{
	struct gf_scanner text = {at, end};
	bool has_date = end - at < 4 || (at[1] != ':' && at[2] != ':');
	int day = has_date ? gf_accept_date(&text, type, 0) : 0, clock = 0, offset;

	value->kind = GF_IS_TIME;
	value->nanoseconds = 0;
	value->is_leap = false;
	if (has_date && end - text.at > 1 && (*text.at == ' ' || gf_lower(*text.at) == 't') &&
	    gf_is_digit(text.at[1])) {
		text.at++;
		clock = gf_accept_clock(&text, decimal_mark, &value->nanoseconds);
	} else if (!has_date) {
		clock = gf_accept_clock(&text, decimal_mark, &value->nanoseconds);
	}
	value->has_zone = text.at < end;
	if (day < 0 || clock < 0 || !gf_accept_zone(&text, &offset))
		return false;
	int64_t start = has_date ? GF_DATES_START : GF_TIMES_OF_DAY_START;

	value->bits = (uint64_t)(start + (int64_t)day * GF_DAY + clock - offset);
	value->offset = offset;
	return true;
}

/* Makes a time of a decimal that counts units since 1970. A second has 10 to the power `places` of them. */
GF_HD bool gf_epoch_to_time(struct gf_value *value, int places)
{
	const uint8_t *at = value->at;
	int64_t whole = gf_decimal_is_zero(value) ? 0 : value->exponent - places, seconds = 0;
	uint32_t nanoseconds = 0;

	if (whole > 12)
		return false;
	for (int64_t place = 0; place < whole; place++)
		seconds = seconds * 10 + gf_digit_next(&at, value->end);
	for (int64_t place = 0; place < 9; place++)
		nanoseconds = nanoseconds * 10 + (place < -whole ? 0 : gf_digit_next(&at, value->end));
	if (value->negative) {
		/* Digits beyond the nanosecond make a time earlier here. */
		nanoseconds += at != value->end;
		seconds = -seconds - (nanoseconds > 0);
		nanoseconds = (1000000000 - nanoseconds) % 1000000000;
	}
	seconds += (int64_t)GF_EPOCH_DAY * GF_DAY;
	value->kind = GF_IS_TIME;
	value->bits = (uint64_t)(seconds + (int64_t)GF_DATES_START);
	value->nanoseconds = nanoseconds;
	value->offset = 0;
	value->has_zone = true;
	value->is_leap = false;
	return seconds >= 0 && seconds < (int64_t)GF_END_DAY * GF_DAY;
}

GF_HD bool gf_has_date(const struct gf_value *value)
{
	return value->bits >= (uint64_t)(GF_DATES_START - 2 * GF_DAY);
}

/* What a time's own clock shows, on the scale of `bits`. A leap second stays in its minute. */
GF_HD uint64_t gf_clock_of(const struct gf_value *value)
{
	return value->bits + (uint64_t)(int64_t)(value->offset - value->is_leap);
}

/* Puts a time on the zone's clock. A time of day has no date to find an offset by, unless there is only one. */
GF_HD_RARE void gf_move_to_zone(const struct gf_zone *zone, struct gf_value *value)
{
	if (zone->count > 1 && !gf_has_date(value))
		return;
	value->offset = gf_transition_at(zone, (int64_t)value->bits - value->is_leap, !value->has_zone)->offset;
	if (!value->has_zone)
		value->bits -= (uint64_t)(int64_t)value->offset;
}

/* The seconds in a period of a day or less. */
GF_HD uint32_t gf_period_length(unsigned period)
{
	uint32_t count = period % GF_HOURS;

	if (period > GF_HOURS)
		return count * (period > GF_SECONDS ? 1 : period > GF_MINUTES ? 60 : 3600);
	return period == GF_SECOND ? 1 : period == GF_MINUTE ? 60 : period == GF_HOUR ? 3600 : GF_DAY;
}

/* One of an hour or less is an instant, so that the hour that a clock repeats is two. Longer ones are dates. */
GF_HD bool gf_period_is_instant(unsigned period)
{
	return gf_period_length(period) <= 3600;
}

/* The first day of a period of a day or more, or a negative number if that is before year 0. */
GF_HD int gf_first_day(int day, unsigned period)
{
	if (period >= GF_WEEK)
		return period == GF_WEEK ? day - gf_days_since_monday(day) : day;
	struct gf_date date = gf_date_of(day);

	return gf_day_number(date.year,
	    period == GF_YEAR        ? 1
	        : period == GF_MONTH ? date.month
	                             : (date.month - 1) / 3 * 3 + 1,
	    1);
}

/* Moves a time back to the start of its period. A time of day alone has none, nor has one before year 0. */
GF_HD bool gf_start_period(struct gf_value *value, unsigned period)
{
	uint64_t clock = gf_clock_of(value), since_year_0 = clock - (uint64_t)GF_DATES_START;

	if (clock < (uint64_t)GF_DATES_START)
		return false;
	int day = gf_first_day((int)(since_year_0 / GF_DAY), period);
	uint32_t second = period <= GF_WHOLE_DAY ? 0 : (uint32_t)(since_year_0 % GF_DAY);

	if (period > GF_WHOLE_DAY)
		second -= second % gf_period_length(period);
	value->offset = gf_period_is_instant(period) ? value->offset : 0;
	value->bits = (uint64_t)((int64_t)GF_DATES_START + (int64_t)day * GF_DAY + second - value->offset);
	value->nanoseconds = 0;
	value->is_leap = false;
	return day >= 0;
}
