import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** A name node and a data node on loopback. It is run from source, so that the build does not depend on Hadoop. */
public class MiniHdfs {
    public static void main(String[] args) throws Exception {
        Configuration settings = new Configuration();
        for (String address : new String[] {"address", "http.address", "ipc.address"}) {
            settings.set("dfs.datanode." + address, "127.0.0.1:0");
        }
        settings.set("dfs.heartbeat.interval", "1s");
        try (MiniDFSCluster cluster = new MiniDFSCluster.Builder(settings, new File("hdfs"))
                .numDataNodes(1)
                .checkDataNodeAddrConfig(true)
                .build()) {
            cluster.waitActive();
            System.out.println("hdfs://127.0.0.1:" + cluster.getNameNodePort());
            // The input closes however the test ends.
            System.in.read();
        }
    }
}
