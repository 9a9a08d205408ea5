# Survey, bank and fits files, tables and plots.
