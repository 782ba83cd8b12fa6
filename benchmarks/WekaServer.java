import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/**
 * Keeps one JVM warm. Each line of input is a classifier, a training file and a test file; each
 * line of output is the CPU seconds of the fit, the rows predicted right, and the printed model.
 */
public class WekaServer {
    public static void main(String[] arguments) throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String request; (request = requests.readLine()) != null; ) {
            String[] fields = request.split("\t");
            Classifier learner = (Classifier) Class.forName(fields[0]).getConstructor().newInstance();
            Instances train = read(fields[1]), test = read(fields[2]);
            long start = clock.getCurrentThreadCpuTime();
            learner.buildClassifier(train);
            double seconds = (clock.getCurrentThreadCpuTime() - start) / 1e9;
            int right = 0;
            for (int row = 0; row < test.numInstances(); row++) {
                if (learner.classifyInstance(test.instance(row)) == test.instance(row).classValue()) {
                    right++;
                }
            }
            System.out.println(seconds + "\t" + right + "\t" + learner.toString().replace('\n', ' '));
        }
    }

    private static Instances read(String path) throws Exception {
        Instances data = DataSource.read(path);
        data.setClassIndex(data.numAttributes() - 1);
        return data;
    }
}
