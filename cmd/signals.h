/* The state that the process starts in: its signals, and its standard descriptors. */
#pragma once

/* A signal that ends the command first removes its temporary files. */
void catch_signals(void);

/* A closed standard descriptor stays unusable, but no file that is opened later can take its number. */
void hold_standard_descriptors(void);
