"""Should a relation be cued, and where? (Di Eugenio, Moore and Paolucci 1997)"""
