__thread char buf[65536]; char *get(void){return buf;}
