/* ghash-build. */
#pragma once

#include "engine/job.h"
#include "table/spec.h"

struct gf_build_job {
	enum gf_mode mode;
	enum gf_duplicates duplicates;
	bool mode_given, duplicates_given;
	const char *fields;
	bool keys_only, skip_empty;
	uint32_t space; /* 0 if it was not given */
	const char *extend;
	bool create, allow_empty;
};

GF_MUST_USE int gf_build(struct gf_job *, const struct gf_build_job *, struct gf_error *err);
