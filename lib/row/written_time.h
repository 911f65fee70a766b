/* Times as people and servers write them. row/time.h is tried first, so that ISO times pay nothing for these.
 */
#pragma once

#include "row/time.h"

#define GF_MONTH_NAMES "january february march april may june july august september october november december "
#define GF_WEEKDAY_NAMES "monday tuesday wednesday thursday friday saturday sunday "

/* Reads one of the names, whole or in three letters. Returns its place from 1, or 0. */
GF_HD int gf_accept_name(struct gf_scanner *text, const char *names)
{
	int size = 0;

	while (size < 10 && size < text->end - text->at && (uint8_t)(gf_lower(text->at[size]) - 'a') < 26)
		size++;
	for (int place = 1; size >= 3 && *names; place++) {
		int same = 0;

		while (same < size && gf_lower(text->at[same]) == (uint8_t)names[same])
			same++;
		if (same == size && (size == 3 || names[size] == ' ')) {
			text->at += size;
			return place;
		}
		while (*names++ != ' ')
			continue;
	}
	return 0;
}

/* Reads a comma, spaces, or both. */
GF_HD bool gf_accept_gap(struct gf_scanner *text)
{
	bool found = gf_accept(text, ',');

	while (gf_accept(text, ' '))
		found = true;
	return found;
}

/* Reads AM or PM. Returns the hours that it adds, or -1 if there is neither. */
GF_HD int gf_accept_half_day(struct gf_scanner *text)
{
	const uint8_t *at = text->at;

	/* Browsers and Java put a narrow no-break space before it. */
	if (text->end - at > 3 && at[0] == 0xe2 && at[1] == 0x80 && at[2] == 0xaf)
		at += 3;
	else
		at += at < text->end && *at == ' ';
	if (text->end - at < 2 || gf_lower(at[1]) != 'm' || (gf_lower(*at) != 'a' && gf_lower(*at) != 'p'))
		return -1;
	text->at = at + 2;
	return gf_lower(*at) == 'p' ? 12 : 0;
}

/* Returns seconds since midnight, a whole day for 24:00, or -1. A compact clock may lack its colons. */
GF_HD int gf_accept_written_clock(struct gf_scanner *text, bool compact, struct gf_value *value)
{
	int hour = gf_accept_digits(text, 1 + compact, 2), minute = 0, second = 0;
	bool colons = gf_accept(text, ':');

	if (colons || compact) {
		minute = gf_accept_digits(text, 2, 2);
		if (colons ? gf_accept(text, ':') : text->at < text->end && gf_is_digit(*text->at)) {
			second = gf_accept_digits(text, 2, 2);
			if ((gf_accept(text, '.') || gf_accept(text, ',')) &&
			    !gf_accept_fraction(text, &value->nanoseconds))
				return -1;
		}
	}
	int half = gf_accept_half_day(text);

	if (half < 0 ? hour < 0 || !(colons || compact) : hour < 1 || hour > 12)
		return -1;
	hour = half < 0 ? hour : hour % 12 + half;
	if (hour > (minute || second || value->nanoseconds ? 23 : 24) || minute < 0 || minute > 59 ||
	    second < 0 || second > 60)
		return -1;
	value->is_leap = second == 60;
	return (hour * 60 + minute) * 60 + second;
}

/* A time as it is being read. */
struct gf_written_time {
	struct gf_scanner text;
	struct gf_value *value; /* has the fraction and the offset so far */
	unsigned type;
	int given_year;        /* of --year, or 0 */
	uint64_t abbreviation; /* that stands in place of an offset, packed; or 0 */
};

/* Reads +01, +0100, +01:00, or +00:53:28, as clocks were before there were zones. */
GF_HD bool gf_accept_offset(struct gf_scanner *text, int32_t *offset)
{
	bool west = gf_accept(text, '-');
	int hours = west || gf_accept(text, '+') ? gf_accept_digits(text, 2, 2) : -1, minutes = 0, seconds = 0;
	bool colons = gf_accept(text, ':');

	if (colons || (text->at < text->end && gf_is_digit(*text->at)))
		minutes = gf_accept_digits(text, 2, 2);
	if (colons && gf_accept(text, ':'))
		seconds = gf_accept_digits(text, 2, 2);
	*offset = ((hours * 60 + minutes) * 60 + seconds) * (west ? -1 : 1);
	return hours >= 0 && hours <= 23 && minutes >= 0 && minutes <= 59 && seconds >= 0 && seconds <= 59;
}

#define GF_PACKED_UTC 0x637475
#define GF_PACKED_GMT 0x746d67

/* Reads a space and three letters or more. Returns them packed, or 0 and reads nothing. */
GF_HD uint64_t gf_accept_abbreviation(struct gf_scanner *text)
{
	struct gf_scanner rest = *text;
	uint64_t letters = gf_accept(&rest, ' ') ? gf_accept_letters(&rest) : 0;

	if (letters >> 16 == 0)
		return 0;
	*text = rest;
	return letters;
}

/* Reads a zone if one comes next: Z, an abbreviation or an offset. */
GF_HD void gf_accept_written_zone(struct gf_written_time *time)
{
	struct gf_scanner rest = time->text;
	uint64_t letters = gf_accept_abbreviation(&rest);
	int32_t offset = 0;

	if (!letters && !gf_accept(&rest, 'Z') && !gf_accept(&rest, 'z')) {
		gf_accept(&rest, ' ');
		if (!gf_accept_offset(&rest, &offset))
			return;
	}
	time->text = rest;
	time->abbreviation = letters == GF_PACKED_UTC || letters == GF_PACKED_GMT ? 0 : letters;
	time->value->offset = offset;
	time->value->has_zone = true;
}

/* Go writes CET or +03 after an offset, and may add m=+0.5, from its monotonic clock. */
GF_HD bool gf_accept_go_suffix(struct gf_scanner *text, int32_t offset)
{
	uint64_t letters = gf_accept_abbreviation(text);
	int32_t again = letters == GF_PACKED_UTC || letters == GF_PACKED_GMT ? 0 : offset;
	uint32_t ignored = 0;

	if (again != offset ||
	    (!letters && !(gf_accept(text, ' ') && gf_accept_offset(text, &again) && again == offset)))
		return false;
	if (!gf_accept(text, ' '))
		return true;
	if (!gf_accept(text, 'm') || !gf_accept(text, '=') || !(gf_accept(text, '+') || gf_accept(text, '-')))
		return false;
	return gf_accept_fraction(text, &ignored) && gf_accept(text, '.') && gf_accept_fraction(text, &ignored);
}

/* Reads the rest of the text: nothing, or a zone and any name after its offset, which adds nothing to it. */
GF_HD bool gf_accept_ending(struct gf_written_time *time)
{
	struct gf_scanner *text = &time->text;

	if (time->value->has_zone || text->at == text->end)
		return text->at == text->end;
	gf_accept_written_zone(time);
	if (!time->value->has_zone || time->abbreviation || text->at == text->end)
		return text->at == text->end;
	/* Java's [Europe/Paris]. */
	if (gf_accept(text, '[')) {
		uint32_t size = (uint32_t)(text->end - text->at);

		return size > 1 && gf_find_byte(text->at, 0, size, ']') == size - 1;
	}
	return gf_is_digit(text->at[-1]) && gf_accept_go_suffix(text, time->value->offset) &&
	    text->at == text->end;
}

/* Reads the clock after a date, if one comes next. Returns its seconds, 0 for none, or -1. */
GF_HD int gf_accept_clock_after_date(struct gf_written_time *time, bool compact)
{
	struct gf_scanner rest = time->text;

	if (!(gf_accept(&rest, 'T') || gf_accept(&rest, 't') || gf_accept_gap(&rest)) || rest.at == rest.end ||
	    !gf_is_digit(*rest.at))
		return 0;
	time->text = rest;
	return gf_accept_written_clock(&time->text, compact, time->value);
}

GF_HD int64_t gf_seconds_at(int day, int clock)
{
	return day < 0 || clock < 0 ? -1 : (int64_t)day * GF_DAY + clock;
}

/* What follows Jun 14 in syslog, which has no year, and in date, asctime and git, where the year comes late. */
GF_HD int64_t gf_accept_clock_and_year(struct gf_written_time *time, int month, int day)
{
	int clock = gf_accept_written_clock(&time->text, false, time->value);

	gf_accept_written_zone(time);
	int year = gf_accept(&time->text, ' ') ? gf_accept_year(&time->text, 0)
	    : time->given_year                 ? time->given_year
	                                       : -1;

	return gf_seconds_at(gf_day_number(year, month, day), clock);
}

/* 31 Jan 2024, 31-Jan-2024, 31/Jan/2024 or Jan 31, 2024, after any weekday. Apache has a colon after that. */
GF_HD int64_t gf_accept_named_date(struct gf_written_time *time, bool bracketed)
{
	struct gf_scanner *text = &time->text;

	if (gf_accept_name(text, GF_WEEKDAY_NAMES) && !gf_accept_gap(text))
		return -1;
	int day = gf_accept_digits(text, 1, 2);
	uint8_t mark = day < 0 ? 0 : gf_accept(text, '-') ? '-' : gf_accept(text, '/') ? '/' : 0;

	if (day >= 0 && !mark && !gf_accept_gap(text))
		return -1;
	int month = gf_accept_name(text, GF_MONTH_NAMES);

	if (day < 0 && gf_accept_gap(text))
		day = gf_accept_digits(text, 1, 2);
	if (!month || (mark ? !gf_accept(text, mark) : !gf_accept_gap(text)))
		return -1;
	if (!mark && !bracketed && text->end - text->at > 2 && (text->at[1] == ':' || text->at[2] == ':'))
		return gf_accept_clock_and_year(time, month, day);
	day = gf_day_number(gf_accept_year(text, time->type == GF_TIME ? 0 : time->given_year), month, day);
	if (gf_accept(text, ':'))
		return gf_seconds_at(day, gf_accept_written_clock(text, false, time->value));
	return bracketed ? -1 : gf_seconds_at(day, gf_accept_clock_after_date(time, false));
}

/* A date in digits: with marks, as 20240131 or 20240131080559, or a month alone as 2024-01. */
GF_HD int64_t gf_accept_numeric_date(struct gf_written_time *time)
{
	struct gf_scanner *text = &time->text, start = *text;
	long digits = gf_pass_digits(text->at, text->end) - text->at;

	if (digits == 8 || digits == 14) {
		int date = gf_accept_digits(text, 8, 8),
		    day = gf_day_number(date / 10000, date / 100 % 100, date % 100);

		return gf_seconds_at(day,
		    digits == 8 ? gf_accept_clock_after_date(time, true)
		                : gf_accept_written_clock(text, true, time->value));
	}
	if (digits == 4 && start.end - start.at == 7 && start.at[4] == '-') {
		int year = gf_accept_digits(text, 4, 4);

		text->at++;
		return gf_seconds_at(gf_day_number(year, gf_accept_digits(text, 2, 2), 1), 0);
	}
	int day = gf_accept_date(text, time->type, time->given_year);

	return day < 0 ? -1 : gf_seconds_at(day, gf_accept_clock_after_date(time, false));
}

/* Starts reading again, for the next form. */
GF_HD void gf_restart(struct gf_written_time *time, const uint8_t *at)
{
	time->text.at = at;
	time->abbreviation = 0;
	time->value->nanoseconds = 0;
	time->value->offset = 0;
	time->value->has_zone = time->value->is_leap = false;
}

/* The text is not empty. A time with an abbreviation in place of an offset is read as if that were 0. */
GF_HD_ONCE bool gf_read_written_time(const uint8_t *at, const uint8_t *end, unsigned type, int given_year,
    struct gf_value *value, uint64_t *abbreviation);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE bool gf_read_written_time(const uint8_t *at, const uint8_t *end, unsigned type, int given_year,
    struct gf_value *value, uint64_t *abbreviation)
{
	/* Where blanks split a log, the closing bracket is in the next field. */
	bool bracketed = *at == '[';
	struct gf_written_time time = {{at, end - (bracketed && end[-1] == ']')}, value, type, given_year, 0};

	gf_restart(&time, at);
	int64_t start = (int64_t)GF_DATES_START, seconds = bracketed ? -1 : gf_accept_numeric_date(&time);

	if (seconds < 0) {
		gf_restart(&time, at + bracketed);
		seconds = gf_accept_named_date(&time, bracketed);
	}
	if (seconds < 0) {
		gf_restart(&time, at);
		start = (int64_t)GF_TIMES_OF_DAY_START;
		seconds = gf_accept_written_clock(&time.text, false, value);
		/* 24:00 is the end of a date. */
		if (seconds < 0 || (seconds == GF_DAY && !value->is_leap))
			return false;
	}
	if (!gf_accept_ending(&time))
		return false;
	value->kind = GF_IS_TIME;
	value->bits = (uint64_t)(start + seconds - value->offset);
	*abbreviation = time.abbreviation;
	return true;
}
#endif

/* Gives such a time the offset that its abbreviation has in the zone, which may be NULL. */
GF_HD bool gf_apply_abbreviation(const struct gf_zone *zone, uint64_t abbreviation, struct gf_value *value)
{
	const struct gf_transition *named =
	    zone && gf_has_date(value) ? gf_transition_named(zone, (int64_t)value->bits, abbreviation) : NULL;

	value->offset = named ? named->offset : 0;
	value->bits -= (uint64_t)(int64_t)value->offset;
	return named != NULL;
}

/* Four digits alone are a year only under the period `year`. */
GF_HD_RARE bool gf_parse_written_time(const struct gf_notation *notation, const struct gf_column *column,
    const uint8_t *at, const uint8_t *end, struct gf_value *value)
{
	struct gf_scanner text = {at, end};
	int year = column->period == GF_YEAR && end - at == 4 ? gf_accept_year(&text, 0) : -1;
	uint64_t abbreviation;

	if (year >= 0) {
		value->kind = GF_IS_TIME;
		value->bits = (uint64_t)((int64_t)GF_DATES_START + gf_seconds_at(gf_day_number(year, 1, 1), 0));
		value->offset = 0;
		value->has_zone = false;
		return true;
	}
	return at < end && gf_read_written_time(at, end, column->type, notation->year, value, &abbreviation) &&
	    (!abbreviation || gf_apply_abbreviation(notation->zone, abbreviation, value));
}
